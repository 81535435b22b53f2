<?xml version="1.0" encoding="utf-8"?>
<!-- This 7-DOF arm, modelled on the KUKA LBR3, stands along +y. Its joints alternate roll (y) and pitch (-z). -->
<namespace name="lbr3">
  <attr unit_length="mm"/>

  <vmat name="orange" colorname="#f5741a" specular="0.45" shininess="60"/>
  <vmat name="steel" colorname="#c3c7ce" specular="0.7" shininess="70"/>
  <vmat name="graphite" colorname="#30343a" specular="0.15"/>

  <!-- These are the collision shapes. Each density gives its segment a mass of 1 kg, or 0.1 kg for the plate. -->
  <attr visual="false"/>
  <capsule name="foot" radius="30" height="15"/>
  <capsule name="tube" radius="30" height="75"/>
  <capsule name="knuckle" radius="20" height="10"/>
  <box name="plate" size="50 2 50"/>
  <pmat name="of_foot" density="1kg/(pi*30mm^2*(15mm+4/3*30mm))"/>
  <pmat name="of_tube" density="1kg/(pi*30mm^2*(75mm+4/3*30mm))"/>
  <pmat name="of_knuckle" density="1kg/(pi*20mm^2*(10mm+4/3*20mm))"/>
  <pmat name="of_plate" density="0.1kg/(50mm*2mm*50mm)"/>

  <!-- These shapes are visual only. -->
  <namespace name="looks">
    <attr visual="true" collision="false" mass="false"/>
    <mesh name="base" filename="meshes/base.ply"/>
    <mesh name="base_metal" filename="meshes/base_metal.ply"/>
    <mesh name="base_dark" filename="meshes/base_dark.ply"/>
    <mesh name="link" filename="meshes/link.ply"/>
    <mesh name="link_metal" filename="meshes/link_metal.ply"/>
    <mesh name="link_dark" filename="meshes/link_dark.ply"/>
    <mesh name="forearm" filename="meshes/forearm.ply"/>
    <mesh name="forearm_metal" filename="meshes/forearm_metal.ply"/>
    <mesh name="forearm_dark" filename="meshes/forearm_dark.ply"/>
    <mesh name="wrist" filename="meshes/wrist.ply"/>
    <mesh name="wrist_dark" filename="meshes/wrist_dark.ply"/>
    <mesh name="flange" filename="meshes/flange.ply"/>
    <mesh name="flange_dark" filename="meshes/flange_dark.ply"/>
  </namespace>

  <!-- A hinge turns about its connectors' z, which "axis" sets. -->
  <attr auto_mass="true"/>
  <body name="Base" dynamical="false">
    <connector name="shell"/>
    <connector name="middle" trn="0 37.5 0" axis="0 1 0"/>
    <connector name="out" trn="0 75 0" axis="0 1 0" normal="0 0 1"/>
  </body>
  <body name="Segment0">
    <connector name="in" axis="0 1 0" normal="0 0 1"/>
    <connector name="shell"/>
    <connector name="middle" trn="0 67.5 0" axis="0 1 0"/>
    <connector name="out" trn="0 135 0" axis="0 0 -1" normal="0 1 0"/>
  </body>
  <body name="Segment1">
    <connector name="in" axis="0 0 -1" normal="0 1 0"/>
    <connector name="shell" trn="0 135 0" rot="180deg@x"/>
    <connector name="middle" trn="0 67.5 0" axis="0 1 0"/>
    <connector name="out" trn="0 135 0" axis="0 1 0" normal="0 0 1"/>
  </body>
  <body name="Segment2">
    <connector name="in" axis="0 1 0" normal="0 0 1"/>
    <connector name="shell"/>
    <connector name="middle" trn="0 67.5 0" axis="0 1 0"/>
    <connector name="out" trn="0 135 0" axis="0 0 -1" normal="0 1 0"/>
  </body>
  <body name="Segment3">
    <connector name="in" axis="0 0 -1" normal="0 1 0"/>
    <connector name="shell" trn="0 135 0" rot="180deg@x"/>
    <connector name="middle" trn="0 67.5 0" axis="0 1 0"/>
    <connector name="out" trn="0 135 0" axis="0 1 0" normal="0 0 1"/>
  </body>
  <body name="Segment4">
    <connector name="in" axis="0 1 0" normal="0 0 1"/>
    <connector name="shell"/>
    <connector name="middle" trn="0 67.5 0" axis="0 1 0"/>
    <connector name="out" trn="0 125 0" axis="0 0 -1" normal="0 1 0"/>
  </body>
  <body name="Segment5">
    <connector name="in" trn="0 0 14" axis="0 0 -1" normal="0 1 0"/>
    <connector name="shell"/>
    <connector name="middle" axis="0 1 0"/>
    <connector name="out" trn="0 25 10" axis="0 1 0" normal="1 0 0"/>
  </body>
  <body name="Segment6">
    <connector name="in" axis="0 1 0" normal="1 0 0"/>
    <connector name="shell"/>
    <connector name="tool" trn="0 1 0" axis="0 1 0" normal="1 0 0"/>
  </body>

  <attach connector="Base/middle" shape="foot" pmat="of_foot"/>
  <attach connector="Base/shell" shape="looks/base" vmat="orange"/>
  <attach connector="Base/shell" shape="looks/base_metal" vmat="steel"/>
  <attach connector="Base/shell" shape="looks/base_dark" vmat="graphite"/>
  <for var="n" begin="0" end="4">
    <attach connector="Segment$n/middle" shape="tube" pmat="of_tube"/>
    <attach connector="Segment$n/shell" shape="looks/link" vmat="orange"/>
    <attach connector="Segment$n/shell" shape="looks/link_metal" vmat="steel"/>
    <attach connector="Segment$n/shell" shape="looks/link_dark" vmat="graphite"/>
  </for>
  <attach connector="Segment4/middle" shape="tube" pmat="of_tube"/>
  <attach connector="Segment4/shell" shape="looks/forearm" vmat="orange"/>
  <attach connector="Segment4/shell" shape="looks/forearm_metal" vmat="steel"/>
  <attach connector="Segment4/shell" shape="looks/forearm_dark" vmat="graphite"/>
  <attach connector="Segment5/middle" shape="knuckle" pmat="of_knuckle"/>
  <attach connector="Segment5/shell" shape="looks/wrist" vmat="steel"/>
  <attach connector="Segment5/shell" shape="looks/wrist_dark" vmat="graphite"/>
  <attach connector="Segment6/shell" shape="plate" pmat="of_plate"/>
  <attach connector="Segment6/shell" shape="looks/flange" vmat="steel"/>
  <attach connector="Segment6/shell" shape="looks/flange_dark" vmat="graphite"/>

  <!-- The drives are stiff servos, which approach a target with a time constant of damper / spring = 0.2 s. -->
  <attr spring="500000[Nm/rad]" damper="100000[Nm*s/rad]" flim="100Nm"/>
  <hinge name="Joint0" sock="Base/out" plug="Segment0/in"/>
  <hinge name="Joint1" sock="Segment0/out" plug="Segment1/in"/>
  <hinge name="Joint2" sock="Segment1/out" plug="Segment2/in"/>
  <hinge name="Joint3" sock="Segment2/out" plug="Segment3/in"/>
  <hinge name="Joint4" sock="Segment3/out" plug="Segment4/in"/>
  <hinge name="Joint5" sock="Segment4/out" plug="Segment5/in"/>
  <hinge name="Joint6" sock="Segment5/out" plug="Segment6/in"/>

  <!-- The forearm's capsule is wider than the wrist, and would stop the plate from tilting. -->
  <contact_group enable="false">
    <link path="Segment4"/>
    <link path="Segment6"/>
  </contact_group>
</namespace>
