<?xml version="1.0" encoding="utf-8"?>
<!-- A two-wheeled robot for teaching, 160 mm across. It faces +x with +z up, and a positive wheel speed is forwards. -->
<namespace name="scout">
  <attr unit_length="mm"/>
  <pmat name="plastic" density="0.6[g/cm^3]" static_friction="0.1" dynamic_friction="0.1" cor="0" friction_rule="lesser"/>
  <pmat name="rubber" density="0.8[g/cm^3]" static_friction="1" dynamic_friction="1" cor="0"/>
  <pmat name="glide" density="0.6[g/cm^3]" static_friction="0.02" dynamic_friction="0.02" cor="0" friction_rule="lesser"/>
  <vmat name="orange" colorname="#f08a24" specular="0.4"/>
  <vmat name="graphite" colorname="#2c3036" specular="0.1"/>
  <vmat name="steel" colorname="#b9bec6" specular="0.7" shininess="70"/>
  <vmat name="glass" colorname="#4aa3ff" specular="0.9" shininess="90"/>

  <cylinder name="hull" radius="62" height="36"/>
  <sphere name="caster" radius="10"/>
  <cylinder name="tyre" radius="32" height="14"/>
  <namespace name="looks">
    <attr collision="false" mass="false"/>
    <cylinder name="lid" radius="54" height="4"/>
    <cylinder name="turret" radius="20" height="22"/>
    <box name="housing" size="16 28 14"/>
    <cylinder name="lens" radius="5" height="4"/>
    <cylinder name="rim" radius="21" height="15"/>
    <box name="spoke" size="38 6 16"/>
  </namespace>

  <!-- The origin is on the axle. The weight lies behind it, on the caster. -->
  <body name="chassis" mass="0.15" center="-20 0 -8" inertia="2e-4[kg*m^2]">
    <connector name="middle" trn="-12 0 4"/>
    <connector name="lid" trn="-12 0 24"/>
    <connector name="turret" trn="0 0 37"/>
    <connector name="housing" trn="36 0 29"/>
    <connector name="lens" trn="45 0 29" axis="x"/>
    <connector name="caster" trn="-60 0 -22"/>
    <connector name="left" trn="0 73 0" axis="y"/>
    <connector name="right" trn="0 -73 0" axis="y"/>
    <attach connector="caster" shape="caster" pmat="glide" vmat="steel"/>
    <attach connector="lid" shape="looks/lid" vmat="graphite"/>
    <attach connector="turret" shape="looks/turret" vmat="steel"/>
    <attach connector="housing" shape="looks/housing" vmat="graphite"/>
    <attach connector="lens" shape="looks/lens" vmat="glass"/>
  </body>

  <!-- The shell is a body of its own, so that the bumper feels walls and not the floor under the caster. -->
  <body name="shell" auto_mass="true">
    <connector name="middle"/>
    <attach connector="middle" shape="hull" pmat="plastic" vmat="orange"/>
  </body>
  <fixjoint name="mount" sock="chassis/middle" plug="shell/middle"/>

  <module name="wheel">
    <body name="wheel" auto_mass="true">
      <connector name="hub"/>
      <attach connector="hub" shape="tyre" pmat="rubber" vmat="graphite"/>
      <attach connector="hub" shape="looks/rim" vmat="steel"/>
      <attach connector="hub" shape="looks/spoke" vmat="orange"/>
    </body>
  </module>
  <import name="port" path="wheel"/>
  <import name="starboard" path="wheel"/>
  <hinge name="left" sock="chassis/left" plug="port/wheel/hub" damper="0.1[Nm*s/rad]" flim="0.03Nm"/>
  <hinge name="right" sock="chassis/right" plug="starboard/wheel/hub" damper="0.1[Nm*s/rad]" flim="0.03Nm"/>

  <range_sensor name="front" connector="chassis" trn="51 0 4" max="2m" rate="50" noise="2mm"/>
  <lidar name="lidar" connector="chassis" trn="0 0 43" samples="360" max="4m" rate="10" noise="3mm"/>
  <line_sensor name="line_left" connector="chassis" trn="42 14 -16" rot="90deg@y" rate="120" noise="0.01"/>
  <line_sensor name="line_middle" connector="chassis" trn="42 0 -16" rot="90deg@y" rate="120" noise="0.01"/>
  <line_sensor name="line_right" connector="chassis" trn="42 -14 -16" rot="90deg@y" rate="120" noise="0.01"/>
  <touch_sensor name="bumper" body="shell"/>
  <encoder name="left_encoder" joint="left" counts="1024"/>
  <encoder name="right_encoder" joint="right" counts="1024"/>
  <imu name="imu" connector="chassis" rate="120" accel_noise="0.02[m/s^2]" gyro_noise="0.002[rad/s]"/>
  <gps name="gps" connector="chassis" rate="5" noise="10mm"/>
  <camera_sensor name="camera" connector="chassis" trn="48 0 29" rot="90deg@x*-90deg@y" width="160" height="120" rate="30"/>
</namespace>
