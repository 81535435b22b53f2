<?xml version="1.0" encoding="utf-8"?>
<scene format="1" up="z">
  <desc>A Panda moves three parts past a post into a bin. Run the program "cycle".</desc>
  <sky/>
  <ground/>
  <view eye="1.75 -0.75 1.0" target="0.3 0 0.28"/>

  <robot name="panda" source="panda">
    <pose joint="panda_joint2" value="-45deg"/>
    <pose joint="panda_joint4" value="-135deg"/>
    <pose joint="panda_joint6" value="90deg"/>
    <pose joint="panda_joint7" value="45deg"/>
    <pose joint="panda_finger_joint1" value="40mm"/>
  </robot>

  <pmat name="plastic" density="1200" static_friction="0.7" dynamic_friction="0.6" cor="0.05"/>
  <vmat name="orange" colorname="#f5741a"/>
  <vmat name="yellow" colorname="#e8c02a"/>
  <vmat name="blue" colorname="#3f74b5"/>

  <cylinder name="pole" radius="0.035" height="0.55"/>
  <body name="post" trn="0.52 0 0.275" dynamical="false">
    <connector name="middle"/>
    <attach connector="middle" shape="pole" vmat="yellow"/>
  </body>

  <box name="bin_floor" size="0.3 0.3 0.01"/>
  <box name="bin_wall" size="0.01 0.3 0.06"/>
  <body name="bin" trn="0.42 0.38 0" dynamical="false">
    <connector name="floor" trn="0 0 0.005"/>
    <attach connector="floor" shape="bin_floor" pmat="plastic" vmat="blue"/>
    <for var="side" begin="0" end="4">
      <connector name="wall$side" trn="0.145*cos($side*pi/2) 0.145*sin($side*pi/2) 0.04" rot="$side*90deg@z"/>
      <attach connector="wall$side" shape="bin_wall" pmat="plastic" vmat="blue"/>
    </for>
  </body>

  <box name="block" size="0.04 0.04 0.04"/>
  <body name="part1" trn="0.36 -0.38 0.02" auto_mass="true">
    <connector name="centre"/>
    <attach connector="centre" shape="block" pmat="plastic" vmat="orange"/>
  </body>
  <body name="part2" trn="0.47 -0.33 0.02" rot="20deg@z" auto_mass="true">
    <connector name="centre"/>
    <attach connector="centre" shape="block" pmat="plastic" vmat="orange"/>
  </body>
  <body name="part3" trn="0.58 -0.38 0.02" rot="-15deg@z" auto_mass="true">
    <connector name="centre"/>
    <attach connector="centre" shape="block" pmat="plastic" vmat="orange"/>
  </body>

  <target name="home" robot="panda">
    <pose joint="panda_joint1" value="0deg"/>
    <pose joint="panda_joint2" value="-45deg"/>
    <pose joint="panda_joint3" value="0deg"/>
    <pose joint="panda_joint4" value="-135deg"/>
    <pose joint="panda_joint5" value="0deg"/>
    <pose joint="panda_joint6" value="90deg"/>
    <pose joint="panda_joint7" value="45deg"/>
  </target>
  <!-- These targets belong to the parts and to the bin, so the program still works if you move those. -->
  <target name="above1" frame="part1/centre" trn="0 0 0.1" rot="180deg@x"/>
  <target name="pick1" frame="part1/centre" rot="180deg@x"/>
  <target name="over1" frame="bin" trn="-0.08 0 0.15" rot="180deg@x"/>
  <target name="place1" frame="bin" trn="-0.08 0 0.0305" rot="180deg@x"/>
  <target name="above2" frame="part2/centre" trn="0 0 0.1" rot="180deg@x"/>
  <target name="pick2" frame="part2/centre" rot="180deg@x"/>
  <target name="over2" frame="bin" trn="0 0 0.15" rot="180deg@x"/>
  <target name="place2" frame="bin" trn="0 0 0.0305" rot="180deg@x"/>
  <target name="above3" frame="part3/centre" trn="0 0 0.1" rot="180deg@x"/>
  <target name="pick3" frame="part3/centre" rot="180deg@x"/>
  <target name="over3" frame="bin" trn="0.08 0 0.15" rot="180deg@x"/>
  <target name="place3" frame="bin" trn="0.08 0 0.0305" rot="180deg@x"/>

  <program name="cycle" robot="panda" tool="panda_grasptarget">
    <plan to="above1" speed="80%" blend="30mm"/>
    <line to="pick1" speed="0.25"/>
    <grip/>
    <line to="above1" speed="0.25" blend="30mm"/>
    <plan to="over1" speed="80%" blend="30mm"/>
    <line to="place1" speed="0.25"/>
    <release/>
    <line to="over1" speed="0.25" blend="30mm"/>
    <plan to="above2" speed="80%" blend="30mm"/>
    <line to="pick2" speed="0.25"/>
    <grip/>
    <line to="above2" speed="0.25" blend="30mm"/>
    <plan to="over2" speed="80%" blend="30mm"/>
    <line to="place2" speed="0.25"/>
    <release/>
    <line to="over2" speed="0.25" blend="30mm"/>
    <plan to="above3" speed="80%" blend="30mm"/>
    <line to="pick3" speed="0.25"/>
    <grip/>
    <line to="above3" speed="0.25" blend="30mm"/>
    <plan to="over3" speed="80%" blend="30mm"/>
    <line to="place3" speed="0.25"/>
    <release/>
    <line to="over3" speed="0.25" blend="30mm"/>
    <plan to="home" speed="80%"/>
  </program>
</scene>
