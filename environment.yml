# fcesqp with cyipopt and a stand-alone ipopt. From this folder: conda env create -f environment.yml
name: fcesqp
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - cyipopt>=1.5
  - ipopt
  - pip
  - pip:
      - --editable .
