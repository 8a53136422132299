import java.io.File;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import robocode.BattleResults;
import robocode.control.*;
import robocode.control.events.*;
import robocode.control.snapshot.*;

/**
 * Drives the real engine through its public control API.
 *
 * Arguments: Robocode's home, a file of jobs, and the file to write. A job is a line "ROBOTS ROUNDS" (random starts,
 * timed) or "ROBOTS 1 STARTS" (recorded, in list order), with commas between robots and between numbers.
 */
public class Recorder extends BattleAdaptor {
    /** Makes every shuffle leave its list as it is. */
    static class ListOrder extends Random {
        @Override public int nextInt(int bound) { return bound - 1; }
    }

    PrintWriter out;
    boolean recording, decided;
    long ticks, began;

    public static void main(String[] args) throws Exception {
        Recorder recorder = new Recorder();
        recorder.out = new PrintWriter(args[2]);
        RobocodeEngine engine = new RobocodeEngine(new File(args[0]));
        engine.addBattleListener(recorder);
        for (String job : Files.readAllLines(Path.of(args[1]))) {
            String[] words = job.split(" ");
            RobotSpecification[] robots = engine.getLocalRepository(words[0]);
            RobotSetup[] starts = new RobotSetup[robots.length];
            recorder.recording = words.length > 2;
            for (int slot = 0; slot < robots.length; slot++) {
                starts[slot] = new RobotSetup(number(words, 3 * slot), number(words, 3 * slot + 1), number(words, 3 * slot + 2));
            }
            RandomFactory.setRandom(recorder.recording ? new ListOrder() : new Random());
            BattlefieldSpecification field = new BattlefieldSpecification(800, 600);
            engine.runBattle(new BattleSpecification(field, Integer.parseInt(words[1]), 450, 0.1, 100, false, robots, starts), true);
        }
        recorder.out.close();
        engine.close();
        System.exit(0);
    }

    static Double number(String[] words, int index) {
        return words.length > 2 ? Double.valueOf(words[2].split(",")[index]) : null;
    }

    @Override public void onRoundStarted(RoundStartedEvent event) {
        decided = false;
        if (event.getRound() == 0) {
            ticks = 0;
            began = System.nanoTime();
        }
        write(event.getStartSnapshot());
    }

    @Override public void onTurnEnded(TurnEndedEvent event) {
        ticks++;
        write(event.getTurnSnapshot());
    }

    void write(ITurnSnapshot turn) {
        if (!recording || decided) return;
        int alive = 0;
        for (IRobotSnapshot robot : turn.getRobots()) {
            if (robot.getState() != RobotState.DEAD) alive++;
            out.println("tick " + turn.getTurn() + " " + robot.getRobotIndex() + " " + robot.getX() + " " + robot.getY()
                + " " + robot.getBodyHeading() + " " + robot.getGunHeading() + " " + robot.getRadarHeading()
                + " " + robot.getVelocity() + " " + robot.getEnergy() + " " + robot.getGunHeat());
        }
        decided = alive <= 1;
    }

    @Override public void onBattleCompleted(BattleCompletedEvent event) {
        for (BattleResults robot : event.getIndexedResults()) {
            out.println("score " + robot.getScore() + " " + robot.getSurvival() + " " + robot.getLastSurvivorBonus()
                + " " + robot.getBulletDamage() + " " + robot.getBulletDamageBonus() + " " + robot.getRamDamage()
                + " " + robot.getRamDamageBonus() + " " + robot.getFirsts() + " " + robot.getSeconds() + " " + robot.getThirds());
        }
        out.println("end " + ticks + " " + (System.nanoTime() - began) / 1e9);
    }

    @Override public void onBattleError(BattleErrorEvent event) {
        System.err.println(event.getError());
    }
}
