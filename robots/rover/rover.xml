<?xml version="1.0" encoding="utf-8"?>
<!-- This skid-steered base faces +x, with +y up. The connector chassis/deck is for mounting another robot on. -->
<namespace name="rover">
  <attr unit_length="mm"/>
  <pmat name="machinery" density="1.1[g/cm^3]"/>
  <pmat name="rubber" density="0.7[g/cm^3]" static_friction="0.8" dynamic_friction="0.8" cor="0"/>
  <vmat name="blue" colorname="#2f7fc4" specular="0.4"/>
  <vmat name="graphite" colorname="#2c3036" specular="0.1"/>
  <vmat name="steel" colorname="#b9bec6" specular="0.7" shininess="70"/>
  <vmat name="glow" colorname="#fff4d0" emissive="0.8 0.75 0.55"/>

  <box name="hull" size="560 100 340"/>
  <cylinder name="tyre" radius="100" height="60"/>
  <namespace name="looks">
    <attr collision="false" mass="false"/>
    <box name="lid" size="500 12 300"/>
    <capsule name="bumper" radius="18" height="330"/>
    <cylinder name="lamp" radius="17" height="10"/>
    <cylinder name="rim" radius="64" height="63"/>
    <cylinder name="axle" radius="16" height="76"/>
    <box name="spoke" size="44 14 65"/>
  </namespace>
  <camera name="camera" fov="0.5"/>

  <body name="chassis" auto_mass="true">
    <connector name="middle" trn="0 15 0"/>
    <connector name="lid" trn="0 71 0"/>
    <connector name="deck" trn="0 77 0"/>
    <connector name="eye" trn="290 50 0" rot="-90deg@y"/>
    <attach connector="middle" shape="hull" pmat="machinery" vmat="blue"/>
    <attach connector="lid" shape="looks/lid" vmat="graphite"/>
    <attach connector="eye" camera="camera"/>
    <for var="i" begin="0" end="2">
      <connector name="bumper$i" trn="292*(2*$i-1) -15 0"/>
      <connector name="lamp$i" trn="282 36 115*(2*$i-1)" axis="x"/>
      <attach connector="bumper$i" shape="looks/bumper" vmat="graphite"/>
      <attach connector="lamp$i" shape="looks/lamp" vmat="glow"/>
    </for>
    <connector name="front_left" trn="170 0 -208"/>
    <connector name="rear_left" trn="-170 0 -208"/>
    <connector name="front_right" trn="170 0 208"/>
    <connector name="rear_right" trn="-170 0 208"/>
  </body>

  <module name="wheel">
    <body name="wheel" auto_mass="true">
      <connector name="hub"/>
      <attach connector="hub" shape="tyre" pmat="rubber" vmat="graphite"/>
      <attach connector="hub" shape="looks/rim" vmat="steel"/>
      <attach connector="hub" shape="looks/axle" vmat="blue"/>
      <for var="i" begin="0" end="5">
        <connector name="spoke$i" trn="36*cos($i*72deg) 36*sin($i*72deg) 0" rot="$i*72deg@z"/>
        <attach connector="spoke$i" shape="looks/spoke" vmat="graphite"/>
      </for>
    </body>
  </module>
  <import name="front_left" path="wheel"/>
  <import name="rear_left" path="wheel"/>
  <import name="front_right" path="wheel"/>
  <import name="rear_right" path="wheel"/>

  <!-- The motors' torque limit keeps a tall load from tipping the rover over. -->
  <hinge name="left" sock="chassis/front_left" plug="front_left/wheel/hub" damper="20[Nm*s/rad]" flim="12Nm"/>
  <hinge name="right" sock="chassis/front_right" plug="front_right/wheel/hub" damper="20[Nm*s/rad]" flim="12Nm"/>
  <hinge name="left_rear" sock="chassis/rear_left" plug="rear_left/wheel/hub"/>
  <hinge name="right_rear" sock="chassis/rear_right" plug="rear_right/wheel/hub"/>
  <gear up="left" down="left_rear"/>
  <gear up="right" down="right_rear"/>
</namespace>
