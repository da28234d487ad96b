"""Builds the package from settings.ini."""

from configparser import ConfigParser
from pathlib import Path

from setuptools import find_packages, setup

parser = ConfigParser()
parser.read("settings.ini", encoding="utf-8")
settings = parser["DEFAULT"]

# The notebooks and the examples live beside the package in a checkout, and inside it in the wheel.
bundled = {"procmine.notebooks": "nbs", "procmine.data": "data"}

setup(
    name=settings["lib_name"],
    version=settings["version"],
    description=settings["description"],
    long_description=Path("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license_expression=settings["license"],
    python_requires=f">={settings['min_python']}",
    packages=[*find_packages(include=["procmine", "procmine.*"]), *bundled],
    package_dir={"procmine": "procmine", **bundled},
    package_data={
        "procmine": ["py.typed", "*.pyi"],
        "procmine.notebooks": ["**/*.ipynb", "**/*.png", "**/*.svg", "guides/results/*.csv", "guides/results/*.py"],
        "procmine.data": ["**/*"],
    },
    include_package_data=False,
    exclude_package_data={"": ["*.pyc"], "procmine.notebooks": ["out/*", "*/out/*"]},
    install_requires=settings["requirements"].split(),
    extras_require={
        key.removeprefix("extra_"): value.split() for key, value in settings.items() if key.startswith("extra_")
    },
    entry_points={"console_scripts": settings["console_scripts"].split()},
)
