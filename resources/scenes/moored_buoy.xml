<?xml version="1.0" encoding="utf-8"?>
<scene format="1" up="z">
  <desc>A buoy in a current, on a chain that lies partly on the seabed. Page Up and Page Down work its winch.</desc>
  <sky/>
  <view eye="5 -15 7.5" target="5.4 0 3"/>

  <!-- This is the speed of the current. linkwork run can override it. -->
  <var name="current" value="1"/>
  <fluid name="sea" density="1025" velocity="$current 0 0" level="5"/>

  <vmat name="sand" colorname="#c9b98f"/>
  <vmat name="water" colorname="#2f8fc4" alpha="0.35"/>
  <vmat name="red" colorname="#d8402f"/>
  <vmat name="white" colorname="#eceff1"/>
  <vmat name="concrete" colorname="#8b9097"/>
  <pmat name="seabed" static_friction="0.7" dynamic_friction="0.7" cor="0"/>
  <ground vmat="sand" pmat="seabed"/>

  <!-- A fluid is not drawn, so this sheet shows its surface. -->
  <body name="surface" dynamical="false" trn="5.5 0 5">
    <connector name="middle"/>
    <box name="sheet" size="14 6 0.01" collision="false"/>
    <attach connector="middle" shape="sheet" vmat="water"/>
  </body>

  <body name="sinker" dynamical="false">
    <connector name="middle" trn="0 0 0.2"/>
    <connector name="ring" trn="0.52 0 0.05"/>
    <box name="block" size="1 1 0.4"/>
    <attach connector="middle" shape="block" vmat="concrete"/>
  </body>

  <!-- Its hull displaces up to 1.2 m³, and its ballast puts the centre of mass low. -->
  <body name="buoy" mass="520" inertia="140 140 150" center="0 0 -0.25" trn="9.6 0 5">
    <connector name="middle"/>
    <connector name="mast" trn="0 0 0.9"/>
    <connector name="lamp" trn="0 0 1.6"/>
    <connector name="hawse" trn="0 0 -0.33"/>
    <cylinder name="hull" radius="0.8" height="0.6"/>
    <cylinder name="tower" radius="0.14" height="1.2" collision="false"/>
    <sphere name="light" radius="0.2" collision="false"/>
    <attach connector="middle" shape="hull" vmat="red"/>
    <attach connector="mast" shape="tower" vmat="white"/>
    <attach connector="lamp" shape="light" vmat="red"/>
  </body>

  <!-- A chain of 16 mm bar has the volume of a rod 30 mm thick, and about twice its drag. -->
  <cable_material name="chain" mass_per_length="5.6" stretch_stiffness="22000kN" max_tension="50kN"/>
  <wire name="mooring" material="chain" radius="15mm" drag="2.4" pmat="seabed">
    <node connector="sinker/ring"/>
    <winch name="winch" connector="buoy/hawse" length="11.2m" stored="4m" flim="3kN"/>
  </wire>

  <controllers>
    <controller name="through">
      <input channel="0" path="key.pageup" gain="-1"/>
      <input channel="0" path="key.pagedown"/>
      <input channel="0" path="joy.up2" gain="-1"/>
      <input channel="0" path="joy.down2"/>
      <output channel="0" path="mooring/winch.targetvel" gain="0.3"/>
      <hint inputs="key.pageup key.pagedown joy.up2 joy.down2" text="Haul in, pay out"/>
    </controller>
  </controllers>
</scene>
