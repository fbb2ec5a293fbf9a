name: scs
tol: null
max_iterations: null
