package probe;

import robocode.*;
import robocode.util.Utils;

/** Turns its radar alone and answers every event, which no sample robot does. Its twin is in probe.py. */
public class Probe extends AdvancedRobot {
    @Override public void run() {
        setAdjustGunForRobotTurn(true);
        setAdjustRadarForGunTurn(true);
        while (true) {
            if (getTime() % 20 == 0) setTurnRadarRight(getTime() % 40 == 0 ? 400.37 : -290.71);
            execute();
        }
    }

    @Override public void onScannedRobot(ScannedRobotEvent event) {
        double off = Utils.normalRelativeAngleDegrees(getHeading() + event.getBearing() - getGunHeading());
        setTurnGunRight(Math.floor(off + event.getVelocity() + 0.123) + 0.4567);
        if (event.getDistance() < 500) setFire(event.getEnergy() > 50 ? 2.5 : 0.7);
    }

    @Override public void onBulletMissed(BulletMissedEvent event) { setAhead(70); }
    @Override public void onBulletHit(BulletHitEvent event) { setTurnRight(31); }
    @Override public void onBulletHitBullet(BulletHitBulletEvent event) { setTurnRight(-47); }
    @Override public void onHitWall(HitWallEvent event) { setAhead(-40); setTurnRight(event.getBearing() / 2); }
    @Override public void onHitRobot(HitRobotEvent event) { setAhead(event.isMyFault() ? -25 : 25); }
    @Override public void onHitByBullet(HitByBulletEvent event) { setAhead(-33); setMaxVelocity(3.5 + event.getPower()); }
    @Override public void onRobotDeath(RobotDeathEvent event) { setTurnGunRight(90); }
}
