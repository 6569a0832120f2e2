package cql.flink;

import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;

/**
 * What crosses Flink's shuffle: a batch of rows for one key group. Notices go the same way, to the
 * worker that has group 0. Only Flink's serializer has a use for what is public here.
 */
public final class Parcel {
    static final TypeInformation<Parcel> TYPE = Types.POJO(Parcel.class);
    private static final int NOTICE = -1;
    /** For each of cql's key groups, a key that Flink puts in its group of the same number. */
    private static final int[] KEYS = findKeys();

    public int group;
    public int sender;
    public byte[] bytes;

    public Parcel() {}

    private Parcel(int group, int sender, byte[] bytes) {
        this.group = group;
        this.sender = sender;
        this.bytes = bytes;
    }

    /** Returns null for an event that no worker needs. */
    static Parcel of(Handle.Event event, int group, int sender, byte[] bytes) {
        if (event == Handle.Event.NOTICE) {
            return new Parcel(0, NOTICE, bytes);
        }
        return event == Handle.Event.PARCEL ? new Parcel(group, sender, bytes) : null;
    }

    boolean isNotice() {
        return sender == NOTICE;
    }

    Integer key() {
        return KEYS[group];
    }

    private static int[] findKeys() {
        int[] keys = new int[Handle.KEY_GROUPS];
        for (int key = 1, missing = keys.length; missing > 0; key++) {
            int group = KeyGroupRangeAssignment.assignToKeyGroup(key, keys.length);
            if (keys[group] == 0) {
                keys[group] = key;
                missing--;
            }
        }
        return keys;
    }
}
