<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS passes messages between processes through 512 kB of shared memory, in which a large
     frame is lost or sent again piece by piece. This profile makes it 32 MB. The camera's driver
     needs it: export FASTRTPS_DEFAULT_PROFILES_FILE=<this file> before starting it. -->
<profiles xmlns="http://www.eprosima.com">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_shared_memory</transport_id>
      <type>SHM</type>
      <maxMessageSize>16000000</maxMessageSize>
      <segment_size>32000000</segment_size>
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>udp</transport_id>
      <type>UDPv4</type>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="large_images" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>large_shared_memory</transport_id>
        <transport_id>udp</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
    </rtps>
  </participant>
</profiles>
