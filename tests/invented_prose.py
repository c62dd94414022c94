"""The same few paragraphs in two languages. They are invented, and are no accuracy claim."""

ENGLISH = {
    "lead": "Zorbex is a small town on the northern coast, known for its old harbour.",
    "weather": "Winters are cold and snow falls often, while summers are short, mild and rainy. "
    "Strong wind and thick fog come from the sea in autumn, and the temperature drops"
    " quickly.",
    "work": "Most workers are employed in factories that produce steel, paper and furniture. "
    "Banks and insurance companies have opened offices, and unemployment has fallen "
    "as exports rose.",
    "school": "Children attend three primary schools and one secondary school. The university "
    "teaches medicine, law and mathematics to students, and its professors run a "
    "large library.",
    "games": "The football club has won the national championship twice and plays in a new "
    "stadium. Tennis, swimming and basketball teams train young athletes for "
    "tournaments every season.",
}
FRENCH = {
    "lead": "Zorbex est une petite ville de la côte nord, connue pour son vieux port.",
    "weather": "Les hivers sont froids et la neige tombe souvent, tandis que les étés sont "
    "courts, doux et pluvieux. Un vent fort et un brouillard épais viennent de la mer"
    " en automne.",
    "work": "La plupart des ouvriers travaillent dans des usines qui produisent de l'acier, "
    "du papier et des meubles. Des banques et des compagnies d'assurance ont ouvert, "
    "et le chômage a baissé.",
    "school": "Les enfants fréquentent trois écoles primaires et un lycée. L'université "
    "enseigne la médecine, le droit et les mathématiques aux étudiants, et ses "
    "professeurs gèrent une bibliothèque.",
    "games": "Le club de football a gagné deux fois le championnat national et joue dans un "
    "nouveau stade. Des équipes de tennis, de natation et de basket entraînent de "
    "jeunes athlètes chaque saison.",
}
