"""The build back end that pip calls for a checkout or a git URL."""

import os
import shutil
import subprocess


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: str | None = None) -> str:
    built = subprocess.run(["scripts/wheel"], check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()[-1]
    return os.path.basename(shutil.copy(built, wheel_directory))
