"""The stages in order. The command line and the DAGs both drive these functions."""
