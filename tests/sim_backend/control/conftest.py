import subprocess

import pytest

from sim_backend.control.plugins import LIBRARY_ENDING

WHEEL = """<namespace>
  <body name="base" dynamical="false"><connector name="c"/></body>
  <body name="wheel"><connector name="c"/></body>
  <hinge name="axle" sock="base/c" plug="wheel/c" damper="100"/>
</namespace>"""
PORTS = '<input channel="0" path="key.up"/>\n<output channel="0" path="axle.targetvel"/>'


@pytest.fixture
def build():
    def compile_library(source):
        library = source.with_suffix(LIBRARY_ENDING)
        subprocess.run(["cc", "-O2", "-shared", "-fPIC", "-o", library, source, "-lm"], check=True)
        return library

    return compile_library


@pytest.fixture
def wheel(write, build):
    """Write a robot whose plug-in "law" has this step, from line 4 of law.py on, or else is this C program."""

    def make(step="outputs[0] = 2", ports=PORTS, c=""):
        if c:
            build(write("law.c", c))
        else:
            body = step.replace("\n", "\n        ")
            write(
                "law.py",
                f"class Controller:\n    count = 0\n    def step(self, inputs, outputs, dt):\n        {body}\n",
            )
        write(
            "wheel_conf.xml", f'<conf><controllers><controller name="law">\n{ports}</controller></controllers></conf>'
        )
        return write("wheel.xml", WHEEL)

    return make
