name: auto
tol: null
max_iterations: null
