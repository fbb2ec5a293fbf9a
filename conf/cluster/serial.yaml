# A plain loop in the command's own process, for debugging.
kind: serial
