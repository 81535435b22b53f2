<?xml version="1.0" encoding="utf-8"?>
<!-- An inverted pendulum on two wheels. It faces +x with +z up, and a positive wheel speed is forwards. -->
<namespace name="balancer">
  <attr unit_length="mm"/>
  <pmat name="plastic" density="0.7[g/cm^3]" cor="0"/>
  <pmat name="cells" density="2[g/cm^3]" cor="0"/>
  <pmat name="rubber" density="0.6[g/cm^3]" static_friction="1" dynamic_friction="1" cor="0"/>
  <vmat name="green" colorname="#2fa87a" specular="0.4"/>
  <vmat name="graphite" colorname="#2c3036" specular="0.1"/>
  <vmat name="steel" colorname="#b9bec6" specular="0.7" shininess="70"/>

  <cylinder name="motors" radius="18" height="130"/>
  <box name="shelf" size="60 130 5"/>
  <box name="post" size="16 6 180"/>
  <box name="battery" size="44 90 26"/>
  <cylinder name="tyre" radius="45" height="20"/>
  <cylinder name="rim" radius="30" height="21" collision="false" mass="false"/>
  <box name="spoke" size="56 8 22" collision="false" mass="false"/>

  <!-- The origin is on the axle. -->
  <body name="chassis" auto_mass="true">
    <connector name="motors" axis="y"/>
    <connector name="battery" trn="0 0 195"/>
    <attach connector="motors" shape="motors" pmat="plastic" vmat="steel"/>
    <attach connector="battery" shape="battery" pmat="cells" vmat="graphite"/>
    <for var="i" begin="0" end="2">
      <connector name="shelf$i" trn="0 0 90*($i+1)"/>
      <connector name="post$i" trn="0 58*(2*$i-1) 90"/>
      <attach connector="shelf$i" shape="shelf" pmat="plastic" vmat="green"/>
      <attach connector="post$i" shape="post" pmat="plastic" vmat="steel"/>
    </for>
    <connector name="left" trn="0 78 0" axis="y"/>
    <connector name="right" trn="0 -78 0" axis="y"/>
  </body>

  <module name="wheel">
    <body name="wheel" auto_mass="true">
      <connector name="hub"/>
      <attach connector="hub" shape="tyre" pmat="rubber" vmat="graphite"/>
      <attach connector="hub" shape="rim" vmat="steel"/>
      <attach connector="hub" shape="spoke" vmat="green"/>
    </body>
  </module>
  <import name="port" path="wheel"/>
  <import name="starboard" path="wheel"/>
  <hinge name="left" sock="chassis/left" plug="port/wheel/hub" damper="0.2[Nm*s/rad]" flim="0.15Nm"/>
  <hinge name="right" sock="chassis/right" plug="starboard/wheel/hub" damper="0.2[Nm*s/rad]" flim="0.15Nm"/>

  <imu name="imu" connector="chassis" accel_noise="0.05[m/s^2]" gyro_noise="0.005[rad/s]" gyro_bias="0.002[rad/s]"/>
  <encoder name="left_encoder" joint="left" counts="2048"/>
  <encoder name="right_encoder" joint="right" counts="2048"/>
</namespace>
