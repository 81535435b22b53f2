"""SDL's own virtual devices, which the product cannot tell from real ones."""

from sim_backend.control.gamepads import load_sdl

sdl = load_sdl()


class VirtualPad:
    def __init__(self, known=True):
        sdl.SDL_SetHint(sdl.SDL_HINT_NO_SIGNAL_HANDLERS, b"1")
        assert sdl.SDL_InitSubSystem(sdl.SDL_INIT_GAMECONTROLLER) == 0
        kind = sdl.SDL_JOYSTICK_TYPE_GAMECONTROLLER if known else sdl.SDL_JOYSTICK_TYPE_FLIGHT_STICK
        self.joystick = sdl.SDL_JoystickOpen(sdl.SDL_JoystickAttachVirtual(kind, 6, 15, 0 if known else 1))
        assert self.joystick, sdl.SDL_GetError()

    def move(self, axis, travel):
        sdl.SDL_JoystickSetVirtualAxis(self.joystick, axis, round(travel * 32767))

    def press(self, button, down=True):
        sdl.SDL_JoystickSetVirtualButton(self.joystick, button, down)

    def tilt_hat(self, direction):
        sdl.SDL_JoystickSetVirtualHat(self.joystick, 0, direction)

    def unplug(self):
        if self.joystick:
            instances = [sdl.SDL_JoystickGetDeviceInstanceID(index) for index in range(sdl.SDL_NumJoysticks())]
            sdl.SDL_JoystickDetachVirtual(instances.index(sdl.SDL_JoystickInstanceID(self.joystick)))
            sdl.SDL_JoystickClose(self.joystick)
            sdl.SDL_QuitSubSystem(sdl.SDL_INIT_GAMECONTROLLER)
            self.joystick = None


def sockets():
    """Yield a function that plugs in a pad, and afterwards unplug them all."""
    pads = []

    def plug_in(known=True):
        pads.append(VirtualPad(known))
        return pads[-1]

    yield plug_in
    for pad in pads:
        pad.unplug()
