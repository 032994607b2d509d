# For conda users: conda env create -f environment.yml && conda activate pathbook && pathbook book
# The libraries come from pip, because conda-forge's openslide-python does not solve for Python 3.11.
# A test keeps this list the same as pyproject.toml's.
name: pathbook
channels: [conda-forge]
dependencies:
  - python=3.11
  - pip
  - pip:
      - captum>=0.8
      - dask>=2025.5
      - defusedxml>=0.7
      - distributed>=2025.5
      - filelock>=3.16
      - h5py>=3.12
      - huggingface-hub>=0.30
      - imagecodecs>=2025.3
      - ipykernel>=6.29
      - joblib>=1.4
      - jupyter-book==1.0.4.post1
      - lifelines>=0.30
      - matplotlib>=3.10
      - nibabel>=5.3
      - numba>=0.61
      - numpy>=2
      - opencv-python-headless>=4.10
      - openpyxl>=3.1
      - openslide-bin>=4.0.0.6
      - openslide-python>=1.4
      - packaging>=24
      - pandas>=2.2
      - papermill>=2.7
      - pillow>=11
      - pooch>=1.8
      - pyarrow>=17
      - pydantic>=2.9
      - pydicom>=3
      - pyyaml>=6
      - rich>=13
      - safetensors>=0.5
      - scikit-image>=0.26
      - scikit-learn>=1.6
      - scipy>=1.15
      - seaborn>=0.13.2
      - shapely>=2.1
      - simplejpeg>=1.8
      - statsmodels>=0.14.4
      - threadpoolctl>=3.5
      - tifffile>=2025.5
      - timm>=1.0.20
      - torch>=2.9
      - torchvision>=0.24
      - typer>=0.15
      - umap-learn>=0.5.9,<0.6
      - xgboost>=3; sys_platform == 'darwin'
      - xgboost-cpu>=3; sys_platform != 'darwin'
      - zarr>=3
      - --editable=.[lab]
