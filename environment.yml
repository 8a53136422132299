# conda env create -f environment.yml, from the checkout. pip installs the packages, so that constraints.txt gives the
# same versions as `make setup`: jupyterlab, numpy, scipy, matplotlib, pandas, numba, papermill, pytest, nbval and the rest.
name: combatlab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13  # PettingZoo and numba lag behind the newest Python
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .[dev]
