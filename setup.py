from pathlib import Path

from setuptools import find_packages, setup

setup(
    name="ssd7-ffam-tf",
    version="0.1.0",
    description="Tiny int8 object detectors for phones, Raspberry Pis and microcontrollers, trained on a CPU",
    long_description=Path(__file__).with_name("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="Apache-2.0",
    python_requires=">=3.11",
    # The flag files lie beside the package in a checkout, and inside it once installed.
    packages=[*find_packages(include=["ssd7_ffam_tf*"]), "ssd7_ffam_tf.configs"],
    package_dir={"ssd7_ffam_tf.configs": "configs"},
    package_data={"": ["*.flags", "*.c", "*.h", "*.jinja", "pretrained/*"]},
    install_requires=[
        "ai-edge-litert>=2.1.6,<3",
        "defusedxml>=0.7,<1",
        "flatbuffers>=24.3,<28",
        # Later ml_dtypes (LiteRT needs it) and OpenCV demand NumPy 2, which breaks the Pi's Picamera2.
        "ml_dtypes<0.6",
        "numpy>=1.24,<3",
        "opencv-python-headless>=4.8,<4.12",
        "pillow>=11,<14",
        "pyyaml>=6,<7",
        "simplejpeg>=1.8,<2",
        "tqdm>=4.64,<5",
    ],
    extras_require={
        "train": [
            "filelock>=3.15,<5",
            "huggingface_hub>=1,<3",
            "importlib_resources>=6,<8",  # tensorflow-datasets uses it, and does not ask for it
            "jinja2>=3.1,<4",
            "safetensors>=0.8,<1",
            "tensorboard>=2.20,<3",
            "tensorflow>=2.21,<2.22",
            "tensorflow-datasets>=4.9.10,<5",
            "tensorflow-model-optimization>=0.8.1,<0.9",
            "tf-keras>=2.21,<2.22",
            'tflite-micro>=0.dev20261023182759,<1; sys_platform == "linux" and platform_machine == "x86_64"',
        ],
        "dev": [
            "hypothesis>=6,<7",
            "matplotlib>=3.8,<4",  # docs/plot.py
            "mypy>=2.5,<2.6",
            "pycocotools>=2.0.11,<3",
            "pytest>=9,<10",
            "ruff>=0.17,<0.18",
            "types-PyYAML>=6,<7",
        ],
    },
    entry_points={"console_scripts": ["ssd7-ffam = ssd7_ffam_tf.__main__:main"]},
)
