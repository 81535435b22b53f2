<?xml version="1.0" encoding="utf-8"?>
<scene format="1" up="z">
  <desc>The scout laps a black line on a picture on the floor, steering by its three line sensors.</desc>
  <sky/>
  <ground/>
  <view eye="0.3 -1.9 1.7" target="0.1 -0.1 0"/>
  <robot name="scout" source="scout" trn="0.976 0 0" rot="60deg@z" controllers="false"/>
  <controllers>
    <controller name="line_follower" robot="scout"/>
  </controllers>

  <body name="track" dynamical="false">
    <connector name="centre" trn="0 0 0.25mm"/>
    <box name="picture" size="2.4 1.6 0.5mm" collision="false"/>
    <vmat name="print" texture="line_track_floor.png" diffuse="1" specular="0"/>
    <attach connector="centre" shape="picture" vmat="print"/>
  </body>
</scene>
