"""A robot that turns its radar alone and answers every event. real_engine/Probe.java is the same robot in Java."""

import math

from combatlab.robocode import Orders


class Probe:
    def act(self, me):
        orders = Orders()
        for event in me.events:
            match event.kind:
                case "scanned_robot":
                    # Odd amounts keep rounding from deciding whether anything turned, or which side of north it is on.
                    off = (me.heading + event.bearing - me.gun_heading + 180) % 360 - 180
                    orders.turn_gun = math.floor(off + event.velocity + 0.123) + 0.4567
                    if event.distance < 500 and orders.fire is None:
                        orders.fire = 2.5 if event.energy > 50 else 0.7
                case "bullet_missed":
                    orders.ahead = 70
                case "bullet_hit":
                    orders.turn = 31
                case "bullet_hit_bullet":
                    orders.turn = -47
                case "hit_wall":
                    orders.ahead, orders.turn = -40, event.bearing / 2
                case "hit_robot":
                    orders.ahead = -25 if event.my_fault else 25
                case "hit_by_bullet":
                    orders.ahead, orders.speed_limit = -33, 3.5 + event.power
                case "robot_death":
                    orders.turn_gun = 90
        if me.tick % 20 == 0:
            orders.turn_radar = 400.37 if me.tick % 40 == 0 else -290.71
        return orders
