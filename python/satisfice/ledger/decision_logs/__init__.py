"""Decision logs, with one decision a row: read into a batch, and written from one."""
