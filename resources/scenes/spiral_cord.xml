<?xml version="1.0" encoding="utf-8"?>
<scene format="1" up="y">
  <desc>A handset bobbing on a spiral cord, which rebind has made to rest as it is laid.</desc>
  <sky/>
  <ground/>
  <view eye="0.49 0.54 0.85" target="0 0.37 0"/>

  <vmat name="cream" colorname="#e6dfcf"/>
  <vmat name="red" colorname="#c8372d" specular="0.6"/>

  <body name="stand" dynamical="false">
    <connector name="post" trn="-0.16 0.31 0"/>
    <connector name="arm" trn="-0.06 0.61 0"/>
    <connector name="socket" trn="0 0.6 0" axis="0 -1 0"/>
    <box name="upright" size="0.02 0.62 0.06"/>
    <box name="bracket" size="0.18 0.02 0.06"/>
    <attach connector="post" shape="upright" vmat="cream"/>
    <attach connector="arm" shape="bracket" vmat="cream"/>
  </body>

  <body name="handset" mass="0.08" inertia="1.5e-4 2e-5 1.5e-4" trn="0 0.365 0" vel="0.1 0 0">
    <connector name="socket" trn="0 0.065 0" axis="0 -1 0"/>
    <connector name="middle" axis="0 1 0"/>
    <capsule name="grip" radius="0.017" height="0.1"/>
    <attach connector="middle" shape="grip" vmat="red"/>
  </body>

  <cable_material name="sheath" density="1400" young="250MPa" poisson="0.4" damping="0.004s"/>
  <cable name="cord" material="sheath" radius="2mm" segment_length="6mm" routing="path" rebind="true" vmat="red">
    <node connector="../stand/socket" joint="lock"/>
    <node trn="0 0.58 0"/>
    <!-- The helix is 30 mm in diameter, and has fourteen turns of sixteen nodes each. -->
    <for var="i" begin="0" end="225">
      <node trn="0.015*cos($i*22.5deg) 0.572-0.114*$i/224 0.015*sin($i*22.5deg)"/>
    </for>
    <node trn="0 0.45 0"/>
    <node connector="../handset/socket" joint="lock"/>
  </cable>
</scene>
