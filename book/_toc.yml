format: jb-book
root: index
parts:
  - caption: "Part I: the likelihood"
    numbered: 1
    chapters:
      - file: likelihood/primer
      - file: likelihood/weight-space
      - file: likelihood/w-shape
      - file: likelihood/counterterm
      - file: likelihood/linear-time
      - file: likelihood/real-curves
  - caption: "Part I: the samplers"
    numbered: 1
    chapters:
      - file: samplers/nested
      - file: samplers/tempering
      - file: samplers/joint
      - file: samplers/cure
  - caption: "Part I: cosmology"
    numbered: 1
    chapters:
      - file: cosmology/lens-priors
      - file: cosmology/h0-bias
  - caption: "Part I: measuring delays"
    numbered: 1
    chapters:
      - file: measuring/microlensing
      - file: measuring/trust
      - file: measuring/own-data
  - caption: Appendices to Part I
    numbered: 1
    chapters:
      - file: appendices/length-scale
      - file: appendices/averages
      - file: appendices/conditioning
      - file: appendices/paper-map
  - caption: "Part II: lensed sources"
    numbered: 1
    chapters:
      - file: sources/lensing
      - file: sources/generative
      - file: sources/variational
      - file: sources/trust
      - file: sources/real-lens
      - file: sources/own-image
      - file: sources/poster-map
  - caption: Going further
    numbered: 1
    chapters:
      - file: extending/own-model
  - caption: Reference
    chapters:
      - file: reference/api
      - file: reference/speed
      - file: reference/troubleshooting
      - file: reference/glossary
      - file: reference/bibliography
