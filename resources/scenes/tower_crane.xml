<?xml version="1.0" encoding="utf-8"?>
<scene format="1" up="y" equilibrate="true">
  <desc>A crane that hoists on four falls. The arrow keys slew it and run the trolley, Page Up and Page Down hoist, and X cuts the sling.</desc>
  <sky/>
  <ground/>
  <view eye="3.6 3.7 -11.5" target="1.3 2.6 0"/>

  <!-- This is the mass of the load. linkwork run can override it. -->
  <var name="mass" value="500"/>
  <program filename="lift.csv"/>

  <vmat name="yellow" colorname="#f2b21b"/>
  <vmat name="grey" colorname="#8b9097"/>
  <vmat name="dark" colorname="#33373d" specular="0.6"/>
  <vmat name="blue" colorname="#2f6fb0"/>
  <cylinder name="wheel" radius="84mm" height="30mm" collision="false"/>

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
    <connector name="middle" trn="1.8 0.2 0"/>
    <connector name="back" trn="-1.3 -0.1 0"/>
    <connector name="rail" trn="0 -0.02 0" axis="1 0 0"/>
    <connector name="axle" trn="0.47 -0.025 0"/>
    <connector name="drum" trn="0.47 -0.13 0"/>
    <connector name="post" trn="5.17 -0.04 0"/>
    <connector name="tip" trn="5.14 -0.13 0"/>
    <cylinder name="ring" radius="0.32" height="0.2"/>
    <box name="beam" size="6.8 0.24 0.24"/>
    <box name="ballast" size="0.6 0.7 0.6"/>
    <cylinder name="barrel" radius="0.1" height="0.3" collision="false"/>
    <box name="bracket" size="0.06 0.24 0.1" collision="false"/>
    <attach connector="pivot" shape="ring" vmat="dark"/>
    <attach connector="middle" shape="beam" vmat="yellow"/>
    <attach connector="back" shape="ballast" vmat="grey"/>
    <attach connector="axle" shape="barrel" vmat="grey"/>
    <attach connector="post" shape="bracket" vmat="dark"/>
  </body>
  <hinge name="slew" sock="tower/top" plug="jib/pivot" damper="2e5" flim="2e4"/>

  <!-- The cheeks are drawn behind the sheaves only. The unseen guards keep the block from running into the trolley. -->
  <body name="trolley" mass="60" inertia="2">
    <connector name="rail" axis="1 0 0"/>
    <connector name="middle"/>
    <connector name="inner" trn="-0.36 -0.2 0"/>
    <connector name="centre" trn="0 -0.2 0"/>
    <connector name="outer" trn="0.36 -0.2 0"/>
    <connector name="behind" trn="0 -0.16 0.03"/>
    <box name="frame" size="0.9 0.16 0.36"/>
    <box name="cheek" size="0.9 0.2 0.02" collision="false"/>
    <box name="guard" size="0.9 0.24 0.3" visual="false"/>
    <attach connector="middle" shape="frame" vmat="dark"/>
    <attach connector="behind" shape="cheek" vmat="dark"/>
    <attach connector="centre" shape="guard"/>
    <attach connector="inner" shape="wheel" vmat="grey"/>
    <attach connector="centre" shape="wheel" vmat="grey"/>
    <attach connector="outer" shape="wheel" vmat="grey"/>
  </body>
  <slider name="travel" sock="jib/rail" plug="trolley/rail" range="1.2 4.5" pos="3.2" damper="1e5" flim="8000"/>

  <body name="block" mass="60" inertia="0.8 2 2.4" center="0 -0.1 0" trn="3.2 2.6 0">
    <connector name="inner" trn="-0.18 0 0"/>
    <connector name="outer" trn="0.18 0 0"/>
    <connector name="middle" trn="0 -0.04 0"/>
    <connector name="behind" trn="0 -0.04 0.03"/>
    <connector name="hook" trn="0 -0.22 0"/>
    <box name="cheek" size="0.56 0.26 0.02" collision="false"/>
    <box name="guard" size="0.56 0.3 0.24" visual="false"/>
    <sphere name="shackle" radius="0.045" collision="false"/>
    <attach connector="behind" shape="cheek" vmat="yellow"/>
    <attach connector="middle" shape="guard"/>
    <attach connector="inner" shape="wheel" vmat="grey"/>
    <attach connector="outer" shape="wheel" vmat="grey"/>
    <attach connector="hook" shape="shackle" vmat="dark"/>
  </body>

  <body name="load" mass="$mass" inertia="$mass/10" trn="3.2 1.35 0">
    <connector name="middle"/>
    <connector name="eye" trn="0 0.38 0"/>
    <box name="crate" size="0.8 0.7 0.8"/>
    <sphere name="shackle" radius="0.045" collision="false"/>
    <attach connector="middle" shape="crate" vmat="blue"/>
    <attach connector="eye" shape="shackle" vmat="dark"/>
  </body>

  <!-- The rope ends at the jib's tip, so the hook keeps its height while the trolley runs. -->
  <cable_material name="wire_rope" mass_per_length="0.58" stretch_stiffness="7000kN" max_tension="18kN"/>
  <wire name="hoist" material="wire_rope" radius="6mm" vmat="dark">
    <attr radius="90mm" efficiency="0.98" inertia="0.01"/>
    <winch name="winch" connector="jib/drum" stored="14m" flim="6kN" brake="12kN"/>
    <sheave name="inner" connector="trolley/inner"/>
    <sheave name="first" connector="block/inner"/>
    <sheave name="centre" connector="trolley/centre"/>
    <sheave name="second" connector="block/outer"/>
    <sheave name="outer" connector="trolley/outer"/>
    <node connector="jib/tip"/>
  </wire>
  <contact_group enable="false">
    <link path="hoist"/> <link path="trolley"/> <link path="block"/>
  </contact_group>

  <cable_material name="webbing" mass_per_length="0.3" stretch_stiffness="400kN" max_tension="12kN"/>
  <wire name="sling" material="webbing" radius="10mm" vmat="dark">
    <node connector="block/hook"/>
    <node connector="load/eye"/>
  </wire>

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
      <input channel="2" path="key.pageup" gain="-1"/>
      <input channel="2" path="key.pagedown"/>
      <input channel="2" path="joy.up2" gain="-1"/>
      <input channel="2" path="joy.down2"/>
      <input channel="3" path="key.x"/>
      <input channel="3" path="joy.x"/>
      <output channel="0" path="slew.targetvel" gain="0.35"/>
      <output channel="1" path="travel.targetvel" gain="0.8"/>
      <output channel="2" path="hoist/winch.targetvel" gain="1.2"/>
      <output channel="3" path="sling.cut" gain="0.3"/>
      <hint inputs="key.left key.right joy.left1 joy.right1" text="Slew"/>
      <hint inputs="key.up key.down joy.up1 joy.down1" text="Run the trolley"/>
      <hint inputs="key.pageup key.pagedown joy.up2 joy.down2" text="Hoist, lower"/>
      <hint inputs="key.x joy.x" text="Cut the sling"/>
    </controller>
  </controllers>
</scene>
