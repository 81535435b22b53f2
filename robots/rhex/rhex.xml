<?xml version="1.0" encoding="utf-8"?>
<!-- This hexapod faces +x, with +y up. Legs 1 to 3 are on its left and 4 to 6 on its right, front to back. -->
<namespace name="rhex">
  <attr unit_length="mm"/>

  <pmat name="foam" density="0.5[g/cm^3]"/>
  <pmat name="rubber" density="1[g/cm^3]" static_friction="1" dynamic_friction="1"/>

  <vmat name="sand" colorname="#e6d5ae"/>
  <vmat name="graphite" colorname="#33373d" specular="0.15"/>
  <vmat name="steel" colorname="#b9bec6" specular="0.7" shininess="70"/>
  <vmat name="orange" colorname="#f07818"/>
  <vmat name="lens" colorname="#0b1626" specular="0.9" shininess="120"/>
  <vmat name="glow" colorname="#d8f0ff" emissive="0.6 0.75 0.85"/>
  <vmat name="fibre" colorname="#69707a"/>

  <!-- These two are the collision shapes, which also give the masses. -->
  <box name="hull" size="360 50 240" visual="false"/>
  <mesh name="blade" filename="meshes/leg.stl"/>

  <!-- These shapes are visual only. -->
  <namespace name="looks">
    <attr collision="false" mass="false"/>
    <mesh name="shell" filename="meshes/shell.ply"/>
    <mesh name="chassis" filename="meshes/chassis.ply"/>
    <mesh name="fittings" filename="meshes/fittings.ply"/>
    <mesh name="trim" filename="meshes/trim.ply"/>
    <mesh name="glass" filename="meshes/glass.ply"/>
    <mesh name="lamps" filename="meshes/lamps.ply"/>
    <mesh name="hub" filename="meshes/hub.ply"/>
    <mesh name="tread" filename="meshes/tread.ply"/>
  </namespace>

  <body name="body" auto_mass="true" auto_tree="true">
    <connector name="c0"/>
    <!-- The middle hips stand further out, so that neighbouring legs pass each other. -->
    <connector name="c1" trn="130 0 -140"/>
    <connector name="c2" trn="0 0 -190"/>
    <connector name="c3" trn="-130 0 -140"/>
    <connector name="c4" trn="130 0 140"/>
    <connector name="c5" trn="0 0 190"/>
    <connector name="c6" trn="-130 0 140"/>
    <connector name="c_camera" trn="-1000 200 0" rot="-90deg@y*-15deg@x"/>
  </body>
  <attach connector="body/c0" shape="hull" pmat="foam"/>
  <attach connector="body/c0" shape="looks/shell" vmat="sand"/>
  <attach connector="body/c0" shape="looks/chassis" vmat="graphite"/>
  <attach connector="body/c0" shape="looks/fittings" vmat="steel"/>
  <attach connector="body/c0" shape="looks/trim" vmat="orange"/>
  <attach connector="body/c0" shape="looks/glass" vmat="lens"/>
  <attach connector="body/c0" shape="looks/lamps" vmat="glow"/>

  <!-- This camera follows the robot from 1 m behind. -->
  <camera name="camera" fov="0.3"/>
  <attach connector="body/c_camera" camera="camera"/>

  <for var="n" begin="1" end="7">
    <body name="leg$n" auto_mass="true">
      <connector name="c0"/>
    </body>
    <attach connector="leg$n/c0" shape="blade" vmat="fibre" pmat="rubber"/>
    <attach connector="leg$n/c0" shape="looks/hub" vmat="orange"/>
    <attach connector="leg$n/c0" shape="looks/tread" vmat="graphite"/>
  </for>

  <!-- Each side has one motor, at its front leg: a velocity drive whose target the controller sets. -->
  <var name="motor" value="1[Nm*s/rad]"/>
  <hinge name="hinge_leg1" sock="body/c1" plug="leg1/c0" damper="$motor"/>
  <hinge name="hinge_leg2" sock="body/c2" plug="leg2/c0"/>
  <hinge name="hinge_leg3" sock="body/c3" plug="leg3/c0"/>
  <hinge name="hinge_leg4" sock="body/c4" plug="leg4/c0" damper="$motor"/>
  <hinge name="hinge_leg5" sock="body/c5" plug="leg5/c0"/>
  <hinge name="hinge_leg6" sock="body/c6" plug="leg6/c0"/>

  <!-- The back leg turns with the front one, and the middle leg half a turn apart. -->
  <attr type="pos"/>
  <gear up="hinge_leg1" down="hinge_leg2" offset="180deg"/>
  <gear up="hinge_leg1" down="hinge_leg3"/>
  <gear up="hinge_leg4" down="hinge_leg5" offset="180deg"/>
  <gear up="hinge_leg4" down="hinge_leg6"/>

  <contact_group enable="false" all_bodies="true"/>
</namespace>
