"""The named steps of the pipeline. The DAGs and the command line both call these."""
