package org.surefix.core.motion

import org.junit.Assume.assumeTrue
import org.surefix.core.Position
import org.surefix.core.server.Circle
import org.surefix.core.server.Fix
import java.io.File
import kotlin.math.abs
import kotlin.math.hypot
import kotlin.test.BeforeTest
import kotlin.test.Test
import kotlin.test.assertTrue

/** Real sensor recordings against tapped waypoints. The constants were chosen on the walks with an even index. */
class PlazaTest {
    @BeforeTest
    fun requireDataset() = assumeTrue("$directory is absent", directory.isDirectory)

    private fun List<Double>.getMedian() = sorted().let { (it[(size - 1) / 2] + it[size / 2]) / 2 }

    private fun formatErrors(errorsM: List<Double>) =
        "median %.2f m, mean %.2f m of ${errorsM.size}".format(errorsM.getMedian(), errorsM.average())

    /** Returns the displacement errors of [estimate] on the legs that lie between a walk's first and last scan. */
    private fun List<PlazaWalk>.computeLegErrorsM(estimate: PlazaWalk.(Double) -> TrackPoint) = flatMap { walk ->
        walk.waypoints.zipWithNext().filter { (start, end) ->
            walk.baseline.any { it.timeS <= start.timeS } && walk.baseline.any { it.timeS >= end.timeS }
        }.map { (start, end) ->
            val (from, to) = listOf(start, end).map { walk.estimate(it.timeS) }
            hypot(to.xM - from.xM - (end.xM - start.xM), to.yM - from.yM - (end.yM - start.yM))
        }
    }

    @Test
    fun `the error of a leg is below that of the data set's own detector`() {
        for ((name, half) in mapOf("tuning" to tuningWalks, "held-out" to heldOutWalks)) {
            val baselineM = half.computeLegErrorsM { baseline.interpolate(it) }
            val errorsM = half.computeLegErrorsM { getPosition(it) }
            // The baseline is known only at the scan times, so the equal comparison samples this detector there too.
            val sampledM = half.computeLegErrorsM { timeS -> baseline.map { getPosition(it.timeS) }.interpolate(timeS) }
            println("$name walks: ${formatErrors(errorsM)}; sampled at the scans: ${formatErrors(sampledM)}")
            println("$name walks, baseline: ${formatErrors(baselineM)}")
            assertTrue(errorsM.getMedian() < 1.5)
            assertTrue(sampledM.getMedian() < baselineM.getMedian() && sampledM.average() < baselineM.average())
        }
    }

    @Test
    fun `the circle grows by at least the drift`() {
        for ((name, half) in mapOf("tuning" to tuningWalks, "held-out" to heldOutWalks)) {
            val results = half.flatMap { walk ->
                walk.waypoints.flatMap { start ->
                    walk.waypoints.filter { it.timeS - start.timeS in 10.0..60.0 }.map { walk.isInCircle(start, it) }
                }
            }
            val coverage = results.count { it }.toDouble() / results.size
            println("$name walks: the 90%% circle holds %.3f of ${results.size} waypoints".format(coverage))
            assertTrue(coverage in 0.9..0.99)
        }
    }

    @Test
    fun `steps position an omitted waypoint better than time does`() {
        val (stepErrorsM, timeErrorsM) = heldOutWalks.flatMap { walk ->
            walk.waypoints.windowed(3).map { (start, middle, end) ->
                val lengthM = start.distanceTo(middle) + middle.distanceTo(end)
                val (partM, totalM) = listOf(middle, end).map { point ->
                    walk.getStrides(start.timeS, point.timeS).sumOf { it.lengthM }
                }
                val timeFraction = (middle.timeS - start.timeS) / (end.timeS - start.timeS)
                abs(partM / totalM * lengthM - start.distanceTo(middle)) to
                    abs(timeFraction * lengthM - start.distanceTo(middle))
            }
        }.unzip()
        println("held-out walks: by steps ${formatErrors(stepErrorsM)}; by time ${formatErrors(timeErrorsM)}")
        assertTrue(stepErrorsM.average() < timeErrorsM.average())
    }

    /** Extrapolates an exact fix at [start] to the time of [end]. */
    private fun PlazaWalk.isInCircle(start: TrackPoint, end: TrackPoint): Boolean {
        val movement = getStrides(start.timeS, end.timeS).toMovement()
        val fix = Fix("ok", 0.9, 0.99, 1, Position(0, start.xM, start.yM), Circle(0.0), northDeg = 0.0)
            .extrapolate(movement, end.timeS - start.timeS)
        return fix.point!!.distanceTo(Position(0, end.xM, end.yM)) <= fix.circle!!.radiusM
    }

    private companion object {
        val repository = File(System.getProperty("surefix.examples")).canonicalFile.resolve("../..").normalize()
        val directory = repository.resolve(System.getenv("SUREFIX_DATASETS") ?: "../shared/data").resolve("plaza")
        val walks by lazy { readPlazaWalks(directory) }
        val tuningWalks get() = walks.filterIndexed { index, _ -> index % 2 == 0 }
        val heldOutWalks get() = walks.filterIndexed { index, _ -> index % 2 == 1 }
    }
}
