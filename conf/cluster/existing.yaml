# A Dask scheduler that is already running. Its TLS keys come from Dask's own configuration.
kind: existing
address: null               # such as tls://node7:8786, or a scheduler file
wait: 60
