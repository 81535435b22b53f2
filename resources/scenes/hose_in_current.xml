<?xml version="1.0" encoding="utf-8"?>
<scene format="1" up="y">
  <desc>A hose from a platform to the sea bed, swept by a current. A stretch of floats lifts it into a wave.</desc>
  <sky/>
  <vmat name="sand" colorname="#b9ab86"/>
  <ground vmat="sand"/>
  <view eye="4.2 4 7.6" target="2.1 1.6 0.3"/>
  <fluid name="sea" density="1025" velocity="0.1 0 0.35" level="3"/>

  <vmat name="yellow" colorname="#f2b21b"/>
  <vmat name="grey" colorname="#6d737b"/>
  <vmat name="water" colorname="#3d8fc4" alpha="0.25"/>

  <body name="platform" dynamical="false">
    <connector name="deck" trn="-0.4 3.3 0"/>
    <connector name="leg" trn="-0.7 1.6 0" axis="0 1 0"/>
    <connector name="outlet" trn="0 3.22 0" axis="0.2 -1 0"/>
    <connector name="surface" trn="2 3 0"/>
    <box name="slab" size="1.3 0.16 1"/>
    <cylinder name="pile" radius="0.12" height="3.2"/>
    <box name="sheet" size="6.4 0.004 3" collision="false"/>
    <attach connector="deck" shape="slab" vmat="grey"/>
    <attach connector="leg" shape="pile" vmat="grey"/>
    <attach connector="surface" shape="sheet" vmat="water"/>
  </body>
  <body name="manifold" dynamical="false" trn="4.7 0.2 0">
    <connector name="middle"/>
    <connector name="inlet" trn="-0.25 0 0" axis="1 0 0"/>
    <box name="case" size="0.5 0.4 0.5"/>
    <attach connector="middle" shape="case" vmat="grey"/>
  </body>

  <cable_material name="filled_hose" density="1500" bend_stiffness="1.5" stretch_stiffness="200kN" min_bend_radius="0.2"/>
  <cable_material name="floats" density="750" bend_stiffness="1.5" stretch_stiffness="200kN" min_bend_radius="0.2"/>
  <cable name="hose" material="filled_hose" radius="25mm" segment_length="60mm" vmat="yellow">
    <node connector="../platform/outlet" joint="lock"/>
    <node trn="1.92 0.93 0" length="3.72"/>
    <node trn="3.44 0.63 0" length="1.7" bulge="0 1 0"/>
    <node connector="../manifold/inlet" joint="lock" length="1.14"/>
    <section from="3.4" to="4.7" material="floats" radius="50mm"/>
  </cable>
</scene>
