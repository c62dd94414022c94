"""Have a released commit write the fixtures that the tests of this folder read.

python tests/release/pin.py COMMIT
"""

import hashlib
import io
import json
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
import time
from contextlib import closing
from pathlib import Path
from urllib.request import Request, urlopen

HERE = Path(__file__).resolve().parent
PLACEHOLDER = "/RELEASE"  # stands for the folder in which the files were written
UNNEEDED = ("work/tmp", "work/locks", "work/checksums", "work/*.log", "out*/.secalign/*.lock")
UNNEEDED += ("work/artifacts/tokens", "out-*/text")  # 76 MB each
UNNEEDED += ("work/artifacts/logged",)  # a receipt, under a key that holds the path
ROUTES = {
    "pairs": None,
    "lookup?title=Economy&source=en": None,
    "titles?title=E&source=en": None,
    "explain?title=Economy&source=en&target=fr": None,
    "fallback?title=Economy&source=en&target=fr": None,
    "compare": {
        "source": "en",
        "target": "fr",
        "source_wikitext": "==History==\n==Climate==",
        "target_wikitext": "==Histoire==",
    },
}


def secalign(*arguments):
    print("secalign", *arguments, file=sys.stderr)
    return subprocess.check_output([sys.executable, "-m", "secalign", *arguments], text=True)


def write_untuned_translator(folder):
    """M2M100's architecture with a few random weights, so that the tuned copy is tiny."""
    import sentencepiece
    import torch
    from transformers import M2M100Config, M2M100ForConditionalGeneration, M2M100Tokenizer

    pieces = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["History Histoire"]), model_writer=pieces, model_type="char"
    )
    tokens = ["<s>", "<pad>", "</s>", "<unk>", *"▁Historye"]
    folder.mkdir()
    (folder / "sentencepiece.bpe.model").write_bytes(pieces.getvalue())
    (folder / "vocab.json").write_text(json.dumps({token: n for n, token in enumerate(tokens)}))
    files = (str(folder / name) for name in ("vocab.json", "sentencepiece.bpe.model"))
    M2M100Tokenizer(*files).save_pretrained(folder)
    parts = ("layers", "attention_heads", "ffn_dim")
    sizes = {f"{side}_{part}": 2 for side in ("encoder", "decoder") for part in parts}
    torch.manual_seed(0)
    config = M2M100Config(vocab_size=130, d_model=8, **sizes)
    M2M100ForConditionalGeneration(config).save_pretrained(folder)


def shorten_token_file(path):
    """The release's own writer, given the vectors of a few words only."""
    from secalign.compare.token_file import weights_in, write_token_file
    from secalign.database import manifest
    from tokenizers import Tokenizer, models, pre_tokenizers

    networks, tokens, _ = weights_in(path.parents[1])
    words = ["[UNK]", *"History Climate Economy Histoire Oban port harbour".split()]
    rows = [tokens._tokenizer.encode(word, add_special_tokens=False).ids[0] for word in words]
    short = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, words[0]))
    short.pre_tokenizer = pre_tokenizers.Whitespace()
    vectors = tokens.directions[rows], tokens.scales[rows]
    path.unlink()
    write_token_file(path, networks, short.to_str().encode(), *vectors)
    with manifest.editing(path.parents[1]) as entries:
        own = {"sha256": hashlib.sha256(path.read_bytes()).hexdigest(), "size": path.stat().st_size}
        entries["text/tokens.arrow"] |= own


def route_answers():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    server = subprocess.Popen([sys.executable, "-m", "secalign", "serve", "--port", str(port)])
    try:
        time.sleep(10)
        answers = {}
        for route, body in ROUTES.items():
            data, headers = body and json.dumps(body).encode(), {"Content-Type": "application/json"}
            with urlopen(Request(f"http://127.0.0.1:{port}/api/{route}", data, headers)) as reply:
                answers[route] = {"body": body, "answer": json.load(reply)}
        return answers
    finally:
        server.terminate()


def write_files(checkout):
    """Runs in the folder to fill, with the released package on the path."""
    import surface

    from secalign.demo.sample import write_sample

    write_sample(Path())
    for language in ("ar", "ja", "ru"):
        for path in list(Path("dumps").rglob(f"{language}wiki")):
            shutil.rmtree(path)
    surface.write_inputs(Path())
    write_untuned_translator(Path("untuned"))
    sample = ["--wikis", "en,es,fr", "--dumps", "dumps"]
    folders = {"published": "out-published", "extended": "out", "hub": "out-hub"}
    for method in (name for name in folders if Path(checkout, "models", name).exists()):
        chosen = [*sample, "--method", method]
        secalign("train", *chosen, "--labels", "labels.tsv")
        secalign("models", "promote", "1", *chosen, "--force")
        corrections = ["--corrections", "corrections.tsv"] * (method == "hub")
        secalign("run", *chosen, "--out", folders[method], *corrections)
    if "topics" in surface.commands():
        more = ["--corrections", "topics.tsv", "--match-from", "en", "--gaps-from", "all"]
        secalign("run", *sample, "--out", "out-hub", *more)
        secalign("run", *sample, "--out", "out")
        shorten_token_file(Path("out/text/tokens.arrow"))
    if "gaps" in surface.commands():
        secalign("gaps", "--from", "en", "--to", "fr", "--out", "out-hub", "--save")
    secalign(*surface.ANSWERS["tune"], "--save", "translator")
    described = {
        "commands": surface.commands(),
        "python": surface.python_names(),
        "dags": surface.dag_parameters(checkout),
        "answers": {name: json.loads(secalign(*line)) for name, line in surface.ANSWERS.items()},
        "routes": route_answers(),
    }
    Path("surface.json").write_text(json.dumps(described, indent=1))


def replace_text(folder, old, new):
    """MLflow's store and its descriptions of models hold absolute paths."""
    with closing(sqlite3.connect(folder / "work/mlflow.db")) as db:
        for (table,) in db.execute("SELECT name FROM sqlite_master WHERE type='table'").fetchall():
            for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", [table]).fetchall():
                sql = f'UPDATE "{table}" SET "{name}" = replace("{name}", ?1, ?2)'
                db.execute(f'{sql} WHERE instr("{name}", ?1)', [old, new])
        db.commit()
        db.execute("VACUUM")
    for path in [
        *folder.rglob("MLmodel"),
        *folder.glob("work/releases/*"),
        folder / "surface.json",
    ]:
        path.write_text(path.read_text().replace(old, new))


def pin(commit):
    with tempfile.TemporaryDirectory() as aside:
        checkout, folder = Path(aside, "checkout"), Path(aside, "files")
        folder.mkdir()
        source = subprocess.check_output(["git", "archive", commit], cwd=HERE.parents[1])
        with tarfile.open(fileobj=io.BytesIO(source)) as archive:
            archive.extractall(checkout, filter="data")
        env = os.environ | {"PYTHONPATH": f"{checkout / 'src'}{os.pathsep}{HERE}"}
        script = f"import pin; pin.write_files({str(checkout)!r})"
        subprocess.run([sys.executable, "-c", script], cwd=folder, env=env, check=True)
        for path in (path for pattern in UNNEEDED for path in folder.glob(pattern)):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        for picture in folder.rglob("*.png"):
            picture.unlink()
        for place in (folder, checkout):
            replace_text(folder, str(place), PLACEHOLDER)
        for path in filter(Path.is_file, folder.rglob("*")):
            if any(place.encode() in path.read_bytes() for place in (aside, sys.prefix)):
                sys.exit(f"{path} names a folder of this machine.")
        with tarfile.open(HERE / f"{commit}.tar.xz", "w:xz", preset=9) as archive:
            archive.add(folder, ".", filter=lambda f: f.replace(uname="", gname="", deep=False))


if __name__ == "__main__":
    pin(sys.argv[1])
