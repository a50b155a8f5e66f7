package com.example.ssd7ffam.core

import com.sun.management.ThreadMXBean
import org.junit.Assert.assertEquals
import org.junit.Assert.assertThrows
import org.junit.Assert.assertTrue
import org.junit.Test
import java.lang.management.ManagementFactory
import java.nio.ByteBuffer

class DetectorTest {
    private val cat = floatArrayOf(0.25f, 0.125f, 0.5f, 0.25f, 0f, 0.875f)
    private val dogInThePadding = floatArrayOf(0f, 0.75f, 1f, 1f, 1f, 0.75f)
    private val dogOverTheEdge = floatArrayOf(-0.25f, 0.25f, 1.25f, 0.75f, 1f, 0.5f)

    /** A 200x200 picture fills the left half of the 80x40 input. */
    private fun detect(network: Network) = Detections().also {
        val picture = Picture().apply { setArgb(IntArray(200 * 200), 200, 200, Orientation.UPRIGHT) }
        detectorOf(network).detect(picture, it)
    }

    private fun Detection.corners() = listOf(left, top, right, bottom)

    @Test
    fun boxesAreInThePicturesPixelsAndClippedToIt() {
        val found = detect(FixedNetwork(cat, dogInThePadding, dogOverTheEdge))
        assertEquals(2, found.size)
        assertEquals(listOf(50f, 50f, 100f, 100f), found[0].corners())
        assertEquals(listOf(100f, 0f, 200f, 200f), found[1].corners())
        assertEquals("cat 88%", StringBuilder("old").also(found[0]::writeLabel).toString())
        assertEquals(listOf(2, 2, 1, 0), listOf(0f, 0.5f, 0.6f, 0.9f).map(found::countAbove))
    }

    @Test
    fun rowsPastTheCountAreNotRead() {
        val found = detect(FixedNetwork(cat, dogOverTheEdge, count = 1))
        assertEquals(1, found.size)
        assertThrows(IndexOutOfBoundsException::class.java) { found[1] }
    }

    @Test
    fun aModelThatContradictsItsDescriptionIsRefusedAndClosed() {
        val network = FixedNetwork(cat)
        val turned = SPEC.replace("[80, 40]", "[40, 80]")
        assertThrows(BadModelException::class.java) { detectorOf(network, turned) }
        assertTrue(network.closed)
    }

    @Test
    fun aModelThatLoadsAndCannotRunIsRefusedAtOnce() {
        val broken = object : Network by FixedNetwork(cat) {
            override fun run(input: ByteBuffer, results: Array<ByteBuffer>) = error("no such operator")
        }
        val refusal = assertThrows(BadModelException::class.java) { detectorOf(broken) }
        assertEquals("LiteRT cannot run the model: no such operator", refusal.message)
    }

    @Test
    fun framesAfterTheFirstAllocateNothing() {
        val detector = detectorOf(FixedNetwork(cat, dogOverTheEdge))
        val plane = ByteBuffer.allocateDirect(320 * 240)
        val frame = YuvFrame()
        val picture = Picture()
        val found = Detections()
        val label = StringBuilder()
        val threads = ManagementFactory.getThreadMXBean() as ThreadMXBean

        @Suppress("DEPRECATION") // Its successor needs Java 19.
        val thread = Thread.currentThread().id

        fun bytesAllocatedByOneFrame(): Long {
            val before = threads.getThreadAllocatedBytes(thread)
            frame.width = 320
            frame.height = 240
            frame.orientation = Orientation.clockwise(90)
            frame.y.copy(plane, 320, 1)
            frame.u.copy(plane, 320, 2)
            frame.v.copy(plane, 320, 2)
            frame.convertInto(picture)
            detector.detect(picture, found)
            for (index in 0 until found.countAbove(0.1f)) found[index].writeLabel(label)
            return threads.getThreadAllocatedBytes(thread) - before
        }

        val allocated = List(10) { bytesAllocatedByOneFrame() }
        // On some JVMs the measuring allocates.
        val overhead = -(threads.getThreadAllocatedBytes(thread) - threads.getThreadAllocatedBytes(thread))
        assertTrue(allocated.first() > 320 * 240 * 3)
        assertEquals(overhead, allocated.min())
    }
}
