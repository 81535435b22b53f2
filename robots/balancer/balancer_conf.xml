<?xml version="1.0" encoding="utf-8"?>
<conf>
  <desc>It balances with its IMU. Pull it, or drive it with the arrow keys.</desc>
  <root path="chassis"/>
  <orientation front="1 0 0" up="0 0 1" offset="-45mm"/>

  <controllers>
    <controller name="balance">
      <input channel="0" path="key.up"/>
      <input channel="0" path="key.down" gain="-1"/>
      <input channel="1" path="key.left"/>
      <input channel="1" path="key.right" gain="-1"/>
      <hint inputs="key.up key.down" text="Drive"/>
      <hint inputs="key.left key.right" text="Turn"/>
    </controller>
  </controllers>
</conf>
