"""Where cases are decided: threads, worker processes or a Dask cluster."""
