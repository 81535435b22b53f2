<?xml version="1.0" encoding="utf-8"?>
<scene format="1" up="y">
  <desc>A bar sweeps past two wires. The spring steel one springs back, and the copper one stays bent.</desc>
  <sky/>
  <ground/>
  <view eye="0.3 0.36 0.72" target="0.03 0.16 0"/>

  <vmat name="copper" colorname="#c9713a" specular="0.7"/>
  <vmat name="steel" colorname="#aab2bd" specular="0.8"/>
  <vmat name="dark" colorname="#33373d"/>
  <vmat name="blue" colorname="#2f6fb0"/>
  <pmat name="polished" static_friction="0.1" dynamic_friction="0.1"/>

  <body name="vice" dynamical="false">
    <connector name="middle" trn="0 0.02 0"/>
    <connector name="near" trn="0 0.04 0.06" axis="0 1 0"/>
    <connector name="far" trn="0 0.04 -0.06" axis="0 1 0"/>
    <connector name="post" trn="0 0.22 -0.16"/>
    <connector name="rail" trn="0 0.26 -0.14" axis="1 0 0"/>
    <box name="block" size="0.08 0.04 0.36"/>
    <box name="upright" size="0.03 0.36 0.02"/>
    <cylinder name="guide" radius="0.006" height="0.56"/>
    <attach connector="middle" shape="block" vmat="dark"/>
    <attach connector="post" shape="upright" vmat="dark"/>
    <attach connector="rail" shape="guide" vmat="steel"/>
  </body>

  <body name="pusher" mass="1" inertia="0.01">
    <connector name="rail" axis="1 0 0"/>
    <connector name="middle" trn="0 0 0.12"/>
    <cylinder name="bar" radius="0.012" height="0.28"/>
    <attach connector="middle" shape="bar" vmat="blue" pmat="polished"/>
  </body>
  <slider name="stroke" sock="vice/rail" plug="pusher/rail" range="-0.26 0.26" pos="-0.05" targetvel="0.1" damper="5000"/>

  <!-- A round wire is fully plastic at a torque of 4/3 of the yield stress times its radius cubed. -->
  <cable_material name="soft_copper" density="8900" young="110GPa" poisson="0.34" damping="0.002s"
                  yield_bend="4/3*120MPa*1.5mm^3" yield_twist="0.5Nm"/>
  <cable_material name="spring_steel" density="7850" young="200GPa" damping="0.002s"/>
  <cable name="copper_wire" material="soft_copper" radius="1.5mm" segment_length="8mm" vmat="copper" pmat="polished">
    <node connector="../vice/near" joint="lock"/>
    <node trn="0 0.32 0.06"/>
  </cable>
  <cable name="steel_wire" material="spring_steel" radius="0.8mm" segment_length="8mm" vmat="steel" pmat="polished">
    <node connector="../vice/far" joint="lock"/>
    <node trn="0 0.32 -0.06"/>
  </cable>
</scene>
