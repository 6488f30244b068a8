#include "datacenter/libvirt/job_network.h"

#include "models/fleet.h"

/* A card's address is, from the top: 0b00, the attempt, 0b10 (local, unicast), the job, the rank.
 */
#define RANK_BITS (32 - JOB_NETWORK_PREFIX_LENGTH)
#define JOB_BITS 27
#define ATTEMPT_BITS 4
#define LOCAL_UNICAST 0x02
#define JOB_MASK "ff:ff:ff:ff:e0:00"
#define PRIVATE_NETWORK 0x0a000000 /* 10.0.0.0/8 */
#define SUBNET_BITS (JOB_NETWORK_PREFIX_LENGTH - 8)

G_STATIC_ASSERT(BRIDGED_TASK_LIMIT == (1 << RANK_BITS) - 2);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(virNWFilter, virNWFilterFree)

/* The one broadcast is QEMU's, by which bridges learn where a VM has moved. */
static const char filter_xml[] =
    "<filter name='" JOB_NETWORK_FILTER "' chain='root'>"
    "<uuid>5c0f6a1e-3b7d-8e42-8a59-d41c27b9f603</uuid>"
    "<rule action='accept' direction='out' priority='100'>"
    "<mac srcmacaddr='$MAC' dstmacaddr='$JOB' dstmacmask='" JOB_MASK "'/></rule>"
    "<rule action='accept' direction='in' priority='100'>"
    "<mac srcmacaddr='$JOB' srcmacmask='" JOB_MASK "' dstmacaddr='$MAC'/></rule>"
    "<rule action='accept' direction='out' priority='200'>"
    "<rarp srcmacaddr='$MAC' dstmacaddr='ff:ff:ff:ff:ff:ff' opcode='Request_Reverse' "
    "arpsrcmacaddr='$MAC' arpdstmacaddr='$MAC' arpsrcipaddr='0.0.0.0' arpdstipaddr='0.0.0.0'/>"
    "</rule>"
    "<rule action='drop' direction='inout' priority='1000'><mac/></rule></filter>";

static guint64 low_bits(guint64 number, int count)
{
    return number & ((G_GUINT64_CONSTANT(1) << count) - 1);
}

JobNetwork job_network_make(const char *installation, int64_t job_id, int attempt)
{
    /* Installations count from different places, in case they share a bridge. */
    guint64 job = low_bits(g_str_hash(installation) + (guint64)job_id, JOB_BITS);
    guint64 first_byte = low_bits(attempt, ATTEMPT_BITS) << 2 | LOCAL_UNICAST;
    return (JobNetwork){
        .first_card = (first_byte << JOB_BITS | job) << RANK_BITS,
        .subnet = PRIVATE_NETWORK | low_bits(job_id, SUBNET_BITS) << RANK_BITS,
    };
}

static unsigned int byte_of(guint64 number, int place)
{
    return (guint8)(number >> (place * CHAR_BIT));
}

Peer job_network_peer(const JobNetwork *network, int rank)
{
    guint64 card = network->first_card + rank;
    guint32 address = network->subnet + rank + 1;
    Peer peer;
    g_snprintf(peer.card, sizeof peer.card, "%02x:%02x:%02x:%02x:%02x:%02x", byte_of(card, 5),
               byte_of(card, 4), byte_of(card, 3), byte_of(card, 2), byte_of(card, 1),
               byte_of(card, 0));
    g_snprintf(peer.address, sizeof peer.address, "%u.%u.%u.%u", byte_of(address, 3),
               byte_of(address, 2), byte_of(address, 1), byte_of(address, 0));
    return peer;
}

void job_network_append_interface(const JobNetwork *network, int rank, const char *bridge,
                                  GString *xml)
{
    Peer own = job_network_peer(network, rank);
    Peer first = job_network_peer(network, 0);
    /* Without a boot ROM, a disk that does not boot ends the VM at once. */
    xml_append(xml,
               "<interface type='bridge'><source bridge='%s'/><mac address='%s'/>"
               "<model type='virtio'/><rom enabled='no'/>"
               "<filterref filter='" JOB_NETWORK_FILTER "'><parameter name='JOB' value='%s'/>"
               "</filterref></interface>",
               bridge, own.card, first.card);
}

bool job_network_provide_filter(virConnect *connection, GError **error)
{
    g_autoptr(virNWFilter) filter = virNWFilterDefineXML(connection, filter_xml);
    return filter || fail_libvirt(error, "define the network filter that a job_bridge needs");
}
