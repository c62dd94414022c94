"""What secalign's DAGs need from Airflow: an operator, its links, and the pages they open."""
