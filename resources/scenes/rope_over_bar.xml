<?xml version="1.0" encoding="utf-8"?>
<scene format="1" up="y">
  <desc>A rope falls over a bar. Friction holds it, though one side is longer; pull that side, and it runs off.</desc>
  <sky/>
  <ground/>
  <view eye="1.55 1.4 2.1" target="0.05 0.7 0"/>

  <vmat name="wood" colorname="#a9794a"/>
  <vmat name="dark" colorname="#33373d"/>
  <vmat name="red" colorname="#d2452f"/>
  <pmat name="rough" static_friction="0.5" dynamic_friction="0.45"/>

  <body name="frame" dynamical="false">
    <connector name="middle" trn="0 1 0"/>
    <connector name="near" trn="0 0.53 0.42"/>
    <connector name="far" trn="0 0.53 -0.42"/>
    <cylinder name="bar" radius="0.04" height="0.8"/>
    <box name="post" size="0.1 1.06 0.04"/>
    <attach connector="middle" shape="bar" vmat="wood" pmat="rough"/>
    <attach connector="near" shape="post" vmat="dark"/>
    <attach connector="far" shape="post" vmat="dark"/>
  </body>

  <cable_material name="hemp" mass_per_length="0.15" bend_stiffness="0.001" twist_stiffness="0.002" stretch_stiffness="100kN" damping="0.03s"/>
  <cable name="rope" material="hemp" radius="8mm" segment_length="15mm" linear_damping="0.6" vmat="red" pmat="rough">
    <node trn="-0.65 1.35 -0.06"/>
    <node trn="0.85 1.35 0.06"/>
  </cable>
</scene>
