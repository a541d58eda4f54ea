# Words that readers search for, and that the pages may not use.

# A query that holds one entry of a group also finds the others.
synonyms:
  - [DRW, damped random walk, Ornstein-Uhlenbeck, OU]
  - [GP, Gaussian process]
  - [SMC, sequential Monte Carlo]
  - [NS, nested sampling]
  - [MCMC, Markov chain]
  - [HMC, Hamiltonian Monte Carlo]
  - [SVI, VI, variational inference]
  - [ELBO, evidence lower bound]
  - [PSF, point-spread function]
  - [H0, Hubble constant]
  - [CG, conjugate gradients]
  - [SIS, isothermal sphere]
  - [TDC, time delay challenge]
  - [AGN, quasar]
  - [lightcurve, light curve]
  - [timescale, length scale]
  - [marginal likelihood, evidence]
  - [uncertainty, error bar]
  - [subhalo, substructure]

# What a page is about, in a reader's words.
keywords:
  index: install, installation, getting started, run the notebooks, JupyterLab, overview
  likelihood/primer: introduction, basics, what is a time delay, sign convention, cosmography
  likelihood/weight-space: Gaussian process, kernel, covariance, damped random walk, basis functions
  likelihood/w-shape: edges, boundary, overlap, multimodal, why the likelihood is W-shaped
  likelihood/counterterm: flatten, regularisation, corrective prior
  likelihood/linear-time: Kalman filter, state space, celerite, fast likelihood, damped random walk
  likelihood/real-curves: COSMOGRAIL, HE 0435, season gaps, observed data
  samplers/nested: live points, PolyChord, convergence, why samplers fail, sampler misses the peak
  samplers/tempering: sequential Monte Carlo, annealing, temperature, particles
  samplers/joint: hyperparameters, joint posterior
  samplers/cure: fix, remedy, exact posterior, quadrature, how many live points
  cosmology/lens-priors: quads, mass model, population, prior on delays
  cosmology/h0-bias: Hubble constant, bias, tension
  measuring/microlensing: extrinsic variability, stars, trend
  measuring/trust: detection, false positive, coverage, calibration, reliable, error bars
  measuring/own-data: >-
    fit my own light curves, own data, input format, file format, CSV, columns, command line,
    output, missing data, measure a time delay
  appendices/conditioning: numerical stability, precision, condition number
  appendices/paper-map: Kroupa and Handley, errata, differences from the paper, reproduce
  sources/lensing: ray tracing, lens equation, deflection, arcs
  sources/generative: layers, inducing points, source prior, reconstruct a source
  sources/variational: variational inference, mean-field, guide, evidence lower bound
  sources/trust: fast method, conjugate gradients, source error bars, calibration
  sources/real-lens: SLACS, Hubble Space Telescope, HST, observed image
  sources/own-image: >-
    reconstruct my own image, reconstruct a source, own data, input format, file format, FITS, mask,
    command line, output
  sources/poster-map: Karchev, differences from the poster, reproduce
  reference/api: function, class, arguments, Python package
  reference/speed: benchmark, performance, timing, how long it takes, run time, slow, memory
  reference/troubleshooting: install, error, problem, GPU, environment variables, offline, download
  reference/glossary: definition, symbols
  reference/bibliography: references, papers, citation, cite
  extending/own-model: extend, custom model, add a term, new kernel, red noise, satellite, sky, priors, plugin
