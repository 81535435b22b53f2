<?xml version="1.0" encoding="utf-8"?>
<scene format="1" up="y" unit_length="mm" unit_mass="g">
  <desc>One tendon closes a sprung finger round a peg, joint by joint. Page Up pulls it, and Page Down lets go.</desc>
  <sky/>
  <ground/>
  <view eye="95 105 230" target="42 55 0"/>

  <vmat name="white" colorname="#e4e7eb"/>
  <vmat name="dark" colorname="#33373d"/>
  <vmat name="orange" colorname="#e8772e"/>
  <cylinder name="knuckle" radius="6" height="16" collision="false"/>
  <sphere name="guide" radius="1.6" collision="false"/>

  <body name="palm" dynamical="false" trn="0 36 0">
    <connector name="middle" trn="-22 -15 0"/>
    <connector name="next"/>
    <connector name="axle" trn="-30 10 0"/>
    <connector name="drum" trn="-30 8 9.5"/>
    <connector name="eye" trn="-8 8 9.5"/>
    <box name="stand" size="32 42 20"/>
    <cylinder name="spool" radius="4" height="22" collision="false"/>
    <attach connector="middle" shape="stand" vmat="dark"/>
    <attach connector="axle" shape="spool" vmat="orange"/>
    <attach connector="eye" shape="guide" vmat="orange"/>
  </body>

  <!-- The tendon runs beside the finger, through two guides on each phalanx, 8 mm above the joints. -->
  <module name="phalanx">
    <connector name="pin"/>
    <connector name="middle" trn="$length/2 0 0"/>
    <connector name="next" trn="$length 0 0"/>
    <connector name="near" trn="8 8 9.5"/>
    <connector name="far" trn="$length-8 8 9.5"/>
    <box name="bone" size="$length-6 11 15"/>
    <attach connector="middle" shape="bone" vmat="white"/>
    <attach connector="pin" shape="knuckle" vmat="dark"/>
    <attach connector="near" shape="guide" vmat="orange"/>
    <attach connector="far" shape="guide" vmat="orange"/>
  </module>
  <body name="proximal" mass="9" inertia="1600" center="22 0 0">
    <var name="length" value="45"/> <import path="phalanx" merge="true"/>
  </body>
  <body name="middle" mass="7" inertia="800" center="17 0 0">
    <var name="length" value="34"/> <import path="phalanx" merge="true"/>
  </body>
  <body name="distal" mass="5" inertia="400" center="14 0 0">
    <var name="length" value="28"/> <import path="phalanx" merge="true"/>
  </body>

  <!-- The softest spring is at the base, so that joint closes first. -->
  <hinge name="base" sock="palm/next" plug="proximal/pin" range="0 80deg" spring="0.04[N*m/rad]" damper="0.002[N*m*s/rad]"/>
  <hinge name="knuckle_joint" sock="proximal/next" plug="middle/pin" range="0 80deg" spring="0.08[N*m/rad]" damper="0.002[N*m*s/rad]"/>
  <hinge name="tip_joint" sock="middle/next" plug="distal/pin" range="0 80deg" spring="0.1[N*m/rad]" damper="0.002[N*m*s/rad]"/>

  <body name="peg" dynamical="false" trn="19 76 0">
    <connector name="middle"/>
    <connector name="post" trn="0 -38 -17"/>
    <cylinder name="rod" radius="19" height="16"/>
    <connector name="back" trn="0 0 -14"/>
    <cylinder name="pin" radius="4" height="12" collision="false"/>
    <box name="leg" size="8 76 4" collision="false"/>
    <attach connector="middle" shape="rod" vmat="orange"/>
    <attach connector="back" shape="pin" vmat="dark"/>
    <attach connector="post" shape="leg" vmat="dark"/>
  </body>

  <cable_material name="braid" mass_per_length="0.5[g/m]" stretch_stiffness="15kN" max_tension="100N"/>
  <wire name="tendon" material="braid" radius="0.4">
    <attr friction="0.08"/>
    <winch name="winch" connector="palm/drum" stored="2" flim="25N"/>
    <eye connector="palm/eye"/>
    <eye connector="proximal/near"/>
    <eye connector="proximal/far"/>
    <eye connector="../middle/near"/>
    <eye connector="../middle/far"/>
    <eye connector="distal/near"/>
    <node connector="distal/far"/>
  </wire>

  <controllers>
    <controller name="through">
      <input channel="0" path="key.pageup" gain="-1"/>
      <input channel="0" path="key.pagedown"/>
      <input channel="0" path="joy.up2" gain="-1"/>
      <input channel="0" path="joy.down2"/>
      <output channel="0" path="tendon/winch.targetvel" gain="0.015"/>
      <hint inputs="key.pageup key.pagedown joy.up2 joy.down2" text="Close, open"/>
    </controller>
  </controllers>
</scene>
