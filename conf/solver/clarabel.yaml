name: clarabel
tol: null
max_iterations: null
