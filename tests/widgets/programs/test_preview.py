from sim_backend.commands.playback import CheckTargets


def test_the_note_on_preparing_inverse_kinematics_goes_once_the_answer_has_come(user):
    user.ask("load pick_and_place")
    user.ask(CheckTargets("panda/panda_grasptarget"))
    user.wait(lambda: user.client.frame.activity == "")
