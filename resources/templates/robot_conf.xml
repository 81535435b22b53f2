<?xml version="1.0" encoding="utf-8"?>
<conf>
  <desc>A robot of your own.</desc>

  <!-- Up and Down raise and lower the arm. -->
  <controllers>
    <controller name="through">
      <input channel="0" path="key.up"/>
      <input channel="0" path="key.down" gain="-1"/>
      <output channel="0" path="shoulder.targetpos" type="diff" gain="90[deg/s]"/>
    </controller>
  </controllers>
</conf>
