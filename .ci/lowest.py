"""Prints the lowest version that settings.ini states for each requirement, as constraints for pip."""

import re
from configparser import ConfigParser

settings = ConfigParser()
settings.read("settings.ini", encoding="utf-8")
for key in ("requirements", "extra_cluster"):
    for name, version in re.findall(r"([\w.-]+)(?:\[.*\])?>=([\d.]+)", settings["DEFAULT"][key]):
        print(f"{name}=={version}")
