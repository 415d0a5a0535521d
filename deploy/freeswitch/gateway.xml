<!-- Goes in sip_profiles/external/. On the hotline's side, trust FreeSWITCH's address.
     In the callers' SIP profile, add <param name="proxy-hold" value="true"/>, so that the hotline
     is told of hold. Otherwise it hears music, and the caller loses tries. -->
<include>
  <gateway name="ivr">
    <param name="proxy" value="192.0.2.10:5060"/>
    <param name="register" value="false"/>
    <!-- A gateway must have these two, although a trusted peer is never asked for them. -->
    <param name="username" value="unused"/>
    <param name="password" value="unused"/>
    <param name="caller-id-in-from" value="true"/>
    <param name="ping" value="10"/>
  </gateway>
</include>
