<?xml version="1.0" encoding="utf-8"?>
<scene format="1" up="y">
  <desc>A crane with half a tonne swinging on a steel rope. Left and right slew the jib; up and down run the trolley.</desc>
  <sky/>
  <ground/>
  <view eye="5.5 4.2 9.5" target="1.4 2.7 0"/>

  <vmat name="yellow" colorname="#f2b21b"/>
  <vmat name="grey" colorname="#8b9097"/>
  <vmat name="dark" colorname="#33373d" specular="0.6"/>
  <vmat name="blue" colorname="#2f6fb0"/>

  <body name="tower" dynamical="false">
    <connector name="foot" trn="0 0.15 0"/>
    <connector name="middle" trn="0 2.6 0"/>
    <connector name="top" trn="0 5 0" axis="0 1 0"/>
    <box name="block" size="1.4 0.3 1.4"/>
    <box name="mast" size="0.36 4.6 0.36"/>
    <attach connector="foot" shape="block" vmat="grey"/>
    <attach connector="middle" shape="mast" vmat="yellow"/>
  </body>

  <body name="jib" mass="900" inertia="40 2500 2500">
    <connector name="pivot" axis="0 1 0"/>
    <connector name="middle" trn="1.6 0.2 0"/>
    <connector name="back" trn="-1.3 -0.1 0"/>
    <connector name="rail" trn="0 -0.02 0" axis="1 0 0"/>
    <cylinder name="ring" radius="0.32" height="0.2"/>
    <box name="beam" size="6.4 0.24 0.24"/>
    <box name="ballast" size="0.6 0.7 0.6"/>
    <attach connector="pivot" shape="ring" vmat="dark"/>
    <attach connector="middle" shape="beam" vmat="yellow"/>
    <attach connector="back" shape="ballast" vmat="grey"/>
  </body>
  <hinge name="slew" sock="tower/top" plug="jib/pivot" damper="2e5" flim="2e4"/>

  <body name="trolley" mass="60" inertia="2">
    <connector name="rail" axis="1 0 0"/>
    <connector name="middle"/>
    <box name="frame" size="0.5 0.18 0.36"/>
    <attach connector="middle" shape="frame" vmat="dark"/>
  </body>
  <slider name="travel" sock="jib/rail" plug="trolley/rail" range="1.2 4.5" pos="3.2" damper="1e5" flim="8000"/>

  <!-- The load starts 20 degrees from the vertical. -->
  <body name="load" mass="500" inertia="50" trn="3.2+3.6*sin(20deg) 4.98-3.6*cos(20deg) 0" rot="20deg@z">
    <connector name="middle"/>
    <connector name="eye" trn="0 0.4 0"/>
    <box name="crate" size="0.8 0.7 0.8"/>
    <sphere name="shackle" radius="0.06"/>
    <attach connector="middle" shape="crate" vmat="blue"/>
    <attach connector="eye" shape="shackle" vmat="dark"/>
  </body>

  <cable_material name="wire_rope" mass_per_length="2.2" stretch_stiffness="28000kN" bend_stiffness="12" max_tension="60kN"/>
  <cable name="hoist" material="wire_rope" radius="12mm" segment_length="0.08" vmat="dark">
    <node connector="../trolley/middle"/>
    <node connector="../load/eye"/>
  </cable>

  <controllers>
    <controller name="through">
      <input channel="0" path="key.left"/>
      <input channel="0" path="key.right" gain="-1"/>
      <input channel="0" path="joy.left1"/>
      <input channel="0" path="joy.right1" gain="-1"/>
      <input channel="1" path="key.up"/>
      <input channel="1" path="key.down" gain="-1"/>
      <input channel="1" path="joy.up1"/>
      <input channel="1" path="joy.down1" gain="-1"/>
      <output channel="0" path="slew.targetvel" gain="0.35"/>
      <output channel="1" path="travel.targetvel" gain="0.8"/>
    </controller>
  </controllers>
</scene>
