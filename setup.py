from glob import glob
from xml.etree import ElementTree

from setuptools import find_packages, setup

NAME = "rq_learning"
NODES = ["simulator", "feature_extractor", "learner", "guard", "view_frame", "reporter"]
MESSAGES = ["diagnostic", "sensor", "trajectory", "visualization"]

# The rest is in pyproject.toml. What stands here is what colcon reads.
setup(
    name=NAME,
    version=ElementTree.parse("package.xml").findtext("version"),
    python_requires=">=3.10",
    license="Apache-2.0",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={NAME: ["py.typed"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"share/{NAME}/launch", glob("launch/*.launch.py")),
        (f"share/{NAME}/config", glob("config/*")),
        (f"share/{NAME}/urdf", glob("urdf/*")),
    ],
    entry_points={
        "console_scripts": [
            f"rq-learning = {NAME}.cli.__main__:main",
            *(f"{node} = {NAME}.nodes.{node}:main" for node in NODES),
        ]
    },
    extras_require={
        # Community builds of ROS 2, for a machine that has none.
        "standalone": [
            "ros-rclpy[fastrtps]>=7.1.6,<10",
            "ros-std-srvs<6",
            *(f"ros-{package}-msgs<6" for package in MESSAGES),
        ],
        "bench": ["stable-baselines3>=2.4"],
        "dask": ["distributed>=2023.1"],
        "test": ["hypothesis>=6.36", "pytest>=6.2,<9", "pytest-xdist>=3.2"],
        "lint": [
            "import-linter~=2.18",
            "mypy~=2.5.0",
            "ruff~=0.17.8",
            "types-PyYAML",
            "types-tqdm",
        ],
    },
)
