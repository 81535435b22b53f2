<?xml version="1.0" encoding="utf-8"?>
<scene format="1" up="z">
  <desc>The scout follows the wall on its left with its lidar, and stops when its line sensor finds the dark goal.</desc>
  <sky/>
  <ground/>
  <view eye="0.8 -1.1 2.3" target="0.8 0.7 0"/>
  <robot name="scout" source="scout" trn="0.2 0.2 0" controllers="false"/>
  <controllers>
    <controller name="wall_follower" robot="scout"/>
  </controllers>

  <body name="goal" trn="1.4 1.4 0.0005" dynamical="false">
    <connector name="centre"/>
    <box name="shape" size="0.38 0.38 0.001" collision="false"/>
    <vmat name="green" colorname="#14452f" specular="0"/>
    <attach connector="centre" shape="shape" vmat="green"/>
  </body>

  <vmat name="plaster" colorname="#7d9cc4" specular="0.1"/>
  <body name="wall1" trn="0.8 0 0.075" dynamical="false">
    <connector name="centre"/>
    <box name="shape" size="1.62 0.02 0.15"/>
    <attach connector="centre" shape="shape" vmat="plaster"/>
  </body>
  <body name="wall2" trn="0.8 1.6 0.075" dynamical="false">
    <connector name="centre"/>
    <box name="shape" size="1.62 0.02 0.15"/>
    <attach connector="centre" shape="shape" vmat="plaster"/>
  </body>
  <body name="wall3" trn="0.4 0.4 0.075" dynamical="false">
    <connector name="centre"/>
    <box name="shape" size="0.82 0.02 0.15"/>
    <attach connector="centre" shape="shape" vmat="plaster"/>
  </body>
  <body name="wall4" trn="0.8 0.8 0.075" dynamical="false">
    <connector name="centre"/>
    <box name="shape" size="0.82 0.02 0.15"/>
    <attach connector="centre" shape="shape" vmat="plaster"/>
  </body>
  <body name="wall5" trn="1.4 1.2 0.075" dynamical="false">
    <connector name="centre"/>
    <box name="shape" size="0.42 0.02 0.15"/>
    <attach connector="centre" shape="shape" vmat="plaster"/>
  </body>
  <body name="wall6" trn="0.2 1.2 0.075" dynamical="false">
    <connector name="centre"/>
    <box name="shape" size="0.42 0.02 0.15"/>
    <attach connector="centre" shape="shape" vmat="plaster"/>
  </body>
  <body name="wall7" trn="0 0.8 0.075" dynamical="false">
    <connector name="centre"/>
    <box name="shape" size="0.02 1.62 0.15"/>
    <attach connector="centre" shape="shape" vmat="plaster"/>
  </body>
  <body name="wall8" trn="1.6 0.8 0.075" dynamical="false">
    <connector name="centre"/>
    <box name="shape" size="0.02 1.62 0.15"/>
    <attach connector="centre" shape="shape" vmat="plaster"/>
  </body>
  <body name="wall9" trn="1.2 0.6 0.075" dynamical="false">
    <connector name="centre"/>
    <box name="shape" size="0.02 0.42 0.15"/>
    <attach connector="centre" shape="shape" vmat="plaster"/>
  </body>
  <body name="wall10" trn="0.8 1 0.075" dynamical="false">
    <connector name="centre"/>
    <box name="shape" size="0.02 0.42 0.15"/>
    <attach connector="centre" shape="shape" vmat="plaster"/>
  </body>
</scene>
