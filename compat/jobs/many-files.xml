<?xml version="1.0" encoding="UTF-8"?>
<!-- Several files read as one, and one output cut into several. -->
<beans xmlns="http://www.springframework.org/schema/beans"
    xmlns:batch="http://www.springframework.org/schema/batch"
    xmlns:p="http://www.springframework.org/schema/p"
    xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="
      http://www.springframework.org/schema/beans https://www.springframework.org/schema/beans/spring-beans.xsd
      http://www.springframework.org/schema/batch https://www.springframework.org/schema/batch/spring-batch.xsd">

  <import resource="classpath:common/repository.xml"/>
  <import resource="common/orders.xml"/>

  <batch:job id="mergeRegions">
    <batch:step id="merge">
      <batch:tasklet>
        <batch:chunk reader="regions" writer="insertOrders" commit-interval="3"/>
      </batch:tasklet>
    </batch:step>
  </batch:job>

  <batch:job id="cutVolumes">
    <batch:step id="cut">
      <batch:tasklet>
        <batch:chunk reader="westThenEast" writer="volumes" commit-interval="2"/>
      </batch:tasklet>
    </batch:step>
  </batch:job>

  <bean id="regions" class="org.springframework.batch.item.file.MultiResourceItemReader" scope="step"
      p:resources="file:#{jobParameters[folder]}/region-*.csv" p:strict="true">
    <property name="delegate">
      <bean parent="orderFile"/>
    </property>
  </bean>

  <bean id="westThenEast" class="org.springframework.batch.item.support.CompositeItemReader">
    <constructor-arg>
      <list>
        <bean parent="orderFile" p:name="west" p:resource="file:in/region-west.csv"/>
        <bean parent="orderFile" p:name="east" p:resource="file:in/region-east.csv"/>
      </list>
    </constructor-arg>
  </bean>

  <bean id="volumes" class="org.springframework.batch.item.file.MultiResourceItemWriter"
      p:resource="file:out/volume" p:itemCountLimitPerResource="5">
    <property name="delegate">
      <bean class="org.springframework.batch.item.file.FlatFileItemWriter" p:lineAggregator-ref="orderAsLine"/>
    </property>
  </bean>
</beans>
