package org.surefix.sdk;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertTrue;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.Test;

/** In Java and without Robolectric, as a host app's test may be. */
public class FakeSurefixClientTest {
    private final FakeSurefixClient fake = new FakeSurefixClient();

    @Test
    public void lambdaReceivesFixesUntilClosed() {
        List<Double> positionsM = new ArrayList<>();
        fake.emitFix(new Fix(FixStatus.OK, new Point(1, 0, 0)));
        try (Subscription subscription = fake.addListener(fix -> positionsM.add(fix.getPoint().getXM()))) {
            fake.emitFix(new Fix(FixStatus.OK, new Point(2, 0, 0), 1.5));
            assertTrue(fake.isLocating());
        }
        fake.emitFix(new Fix(FixStatus.OUTSIDE));
        assertEquals(List.of(1.0, 2.0), positionsM);
        assertFalse(fake.isLocating());
    }

    @Test
    public void listenerReceivesCurrentStateAndChanges() {
        List<Set<Requirement>> missing = new ArrayList<>();
        fake.addListener(new SurefixListener() {
            @Override
            public void onFix(Fix fix) {}

            @Override
            public void onStateChanged(ClientState state) {
                missing.add(state.getMissing());
            }
        });
        fake.setState(new ClientState(Set.of(Requirement.WIFI)));
        assertEquals(List.of(Set.of(), Set.of(Requirement.WIFI)), missing);
    }
}
