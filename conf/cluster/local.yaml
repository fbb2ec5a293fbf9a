# One worker process per core of this machine.
kind: local
workers: null               # what CPU affinity and memory allow
host: null                  # loopback
interface: null
dashboard: false            # true, or a port on loopback
wait: 60                    # seconds without a worker before giving up
